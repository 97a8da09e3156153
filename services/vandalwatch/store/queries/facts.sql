-- name: save_hidings
-- Marks the revisions of which more is hidden than before, and their children.
with saved as (
    insert into hidings as h
    select %(wiki)s, rev_id, bool_or(text), bool_or("user"), bool_or(comment)
    from json_to_recordset(%(rows)s) r (rev_id bigint, text boolean, "user" boolean, comment boolean)
    group by rev_id
    on conflict (wiki, rev_id) do update set
        text_hidden = h.text_hidden or excluded.text_hidden,
        user_hidden = h.user_hidden or excluded.user_hidden,
        comment_hidden = h.comment_hidden or excluded.comment_hidden
    where excluded.text_hidden > h.text_hidden or excluded.user_hidden > h.user_hidden
        or excluded.comment_hidden > h.comment_hidden
    returning wiki, rev_id
)
insert into marked_edits
select wiki, rev_id, %(live)s from saved join edits using (wiki, rev_id)
union
select e.wiki, e.rev_id, %(live)s from saved s join edits e on (e.wiki, e.parent_id) = (s.wiki, s.rev_id)
on conflict do nothing

-- name: save_page_events
-- Marks the edits of a page that was deleted since we last heard.
with saved as (
    insert into pages as p (wiki, page_id, moved_at, moved_to, deleted_at, suppressed_at)
    select %(wiki)s, page_id,
        max(timestamp) filter (where action = 'move'),
        (array_agg(new_title order by timestamp desc, new_title desc) filter (where action = 'move'))[1],
        max(timestamp) filter (where action <> 'move'),
        max(timestamp) filter (where action = 'suppress')
    from json_to_recordset(%(rows)s) r (page_id bigint, action text, timestamp timestamptz, new_title text)
    group by page_id
    on conflict (wiki, page_id) do update set
        moved_at = greatest(p.moved_at, excluded.moved_at),
        moved_to = case
            when p.moved_at is null or (excluded.moved_at, excluded.moved_to) > (p.moved_at, p.moved_to)
            then excluded.moved_to else p.moved_to
        end,
        deleted_at = greatest(p.deleted_at, excluded.deleted_at),
        suppressed_at = greatest(p.suppressed_at, excluded.suppressed_at),
        changed_at = now()
    returning *
)
insert into marked_edits
select wiki, rev_id, true from saved p join edits e using (wiki, page_id)
where e.edited_at <= p.deleted_at
    and (e.deleted_at is distinct from p.deleted_at or (e.edited_at <= p.suppressed_at and e.title <> %(no_title)s))
on conflict do nothing

-- name: join_moved_pages
-- Marks the edits that change histories, and those that they leave behind. A suppressed page loses its title,
-- so it goes by its id as well.
with unnamed as (
    update pages set moved_to = null where wiki = %(wiki)s and page_id = any(%(page_ids)s) and suppressed_at >= moved_at
), joined as (
    update edits e set moved = true from pages p
    where p.wiki = %(wiki)s and p.page_id = any(%(page_ids)s) and coalesce(p.moved_at, p.suppressed_at) is not null
        and (e.wiki, e.page_id) = (p.wiki, p.page_id) and not e.moved
    returning e.wiki, e.title
)
insert into marked_edits
select e.wiki, e.rev_id, true
from (select distinct wiki, title from joined) j
join edits e on (e.wiki, page_of(e.title, e.page_id, e.moved)) = (j.wiki, j.title)
on conflict do nothing

-- name: edits_of
select rev_id from user_events where wiki = %(wiki)s and user_name = any(%(names)s) and kind = 'edit'

-- name: mark_flagged
insert into marked_edits
select wiki, rev_id, true from user_events v
where wiki = %(wiki)s and v.user_name = any(%(names)s) and v.kind = 'edit'
    and (select flagged from edits e where (e.wiki, e.rev_id) = (v.wiki, v.rev_id))
on conflict do nothing

-- name: save_editors
-- Only of those who have a visible edit, so that a hidden name cannot come back this way.
insert into editors
select distinct on (name) %(wiki)s, name, groups, edit_count, registered_at, seen_at
from json_to_recordset(%(rows)s) r (
    name text, groups text[], edit_count bigint, registered_at timestamptz, seen_at timestamptz
)
where exists (select from user_events v where (v.wiki, v.user_name) = (%(wiki)s, r.name))
order by name, seen_at desc
on conflict (wiki, user_name) do update set
    groups = excluded.groups, edit_count = excluded.edit_count,
    registered_at = excluded.registered_at, seen_at = excluded.seen_at
where excluded.seen_at >= editors.seen_at

-- name: hindsight
select k.wiki, k.rev_id, own.text_hidden, own.user_hidden, own.comment_hidden,
    parent.text_hidden as parent_hidden, p.moved_at, p.deleted_at, p.suppressed_at
from json_to_recordset(%(edits)s) k (wiki text, rev_id bigint, parent_id bigint, page_id bigint)
left join lateral (select * from hidings h where (h.wiki, h.rev_id) = (k.wiki, k.rev_id) limit 1) own on true
left join lateral (select * from hidings h where (h.wiki, h.rev_id) = (k.wiki, k.parent_id) limit 1) parent on true
left join lateral (select * from pages p where (p.wiki, p.page_id) = (k.wiki, k.page_id) limit 1) p on true
where coalesce(own.wiki, parent.wiki, p.wiki) is not null

-- name: marked_wikis
select distinct wiki from marked_edits

-- name: take_marks
delete from marked_edits
where wiki = %(wiki)s
    and rev_id = any(array(select rev_id from marked_edits where wiki = %(wiki)s order by rev_id limit %(limit)s))
returning rev_id, live
