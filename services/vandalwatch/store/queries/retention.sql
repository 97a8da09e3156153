-- name: wikis
select distinct wiki from edits where changed_at < now() - %(age)s

-- name: due
-- A user's flagged events go all at once, or their episodes would be numbered anew and raised again.
with due as (
    select e.rev_id, e.user_name, own.flagged from edits e
    left join lateral (
        select flagged from user_events v
        where (v.wiki, v.user_name, v.rev_id) = (e.wiki, e.user_name, e.rev_id) and v.flagged limit 1
    ) own on true
    where e.wiki = %(wiki)s and e.changed_at < now() - %(age)s and (own.flagged is null or not exists (
        select from user_events v join edits later using (wiki, rev_id)
        where (v.wiki, v.user_name) = (e.wiki, e.user_name) and v.flagged and later.changed_at >= now() - %(age)s
    ))
    order by e.changed_at limit %(limit)s
)
select rev_id from due
union
select rev_id from user_events
where wiki = %(wiki)s and flagged and user_name in (select user_name from due where flagged)

-- name: repoint_group_alerts
-- The alert of a group that lives on needs an edit to show.
update alerts a set rev_id = g.last_rev_id from groups g
where a.wiki = %(wiki)s and a.rev_id = any(%(rev_ids)s) and a.kind = 'group' and g.id = a.subject

-- name: delete_edits
with gone_groups as (
    delete from groups where wiki = %(wiki)s and last_rev_id = any(%(rev_ids)s) returning id
), gone_alerts as (
    delete from alerts where id in (
        select id from alerts where wiki = %(wiki)s and rev_id = any(%(rev_ids)s)
        union
        select a.id from gone_groups g join alerts a on (a.wiki, a.kind, a.subject) = (%(wiki)s, 'group', g.id)
    )
    returning id
), gone_changes as (
    delete from alert_changes
    where alert_id in (select id from gone_alerts) and position < (select max(position) from alert_changes)
), gone_diffs as (
    delete from diffs where wiki = %(wiki)s and rev_id = any(%(rev_ids)s)
), gone_labels as (
    delete from labels where wiki = %(wiki)s and rev_id = any(%(rev_ids)s)
), gone_reviews as (
    delete from reviews where (wiki, kind) = (%(wiki)s, 'edit') and subject = any(%(rev_ids)s::text[])
), gone_refetches as (
    delete from refetches where wiki = %(wiki)s and rev_id = any(%(rev_ids)s)
)
delete from edits where wiki = %(wiki)s and rev_id = any(%(rev_ids)s)

-- name: delete_leftovers
-- What no stored edit needs. A deleted page keeps its row as a tombstone, and loses its title.
with gone_blocks as (
    delete from blocks b where changed_at < now() - %(age)s
        and not exists (select from users u where (u.wiki, hash_of(u.user_name)) = (b.wiki, b.target_hash))
        and not exists (
            select from users u where u.wiki = b.wiki
                and address_of(u.user_name) between network(b.network) and host(broadcast(b.network))::inet
        )
), gone_reviews as (
    delete from reviews r where kind = 'group' and not exists (select from groups g where g.id = r.subject)
        and reviewed_at < now() - %(age)s
), idle_pages as (
    select wiki, page_id from pages p
    where changed_at < now() - %(age)s and moved_to is not null
        and not exists (select from edits e where (e.wiki, e.page_id) = (p.wiki, p.page_id))
), gone_pages as (
    delete from pages where (wiki, page_id) in (select * from idle_pages) and deleted_at is null
), unnamed_pages as (
    update pages set moved_to = null where (wiki, page_id) in (select * from idle_pages) and deleted_at is not null
)
delete from sources where updated_at < now() - %(age)s
