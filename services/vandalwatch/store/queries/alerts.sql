-- name: save
-- Only a row that is new or differs reaches the feed. An alert stays backfill, or live, for good,
-- except that a group from an import becomes live when a live edit changes its members.
-- A group with a new member is flagged anew.
with saved as (
    insert into alerts (wiki, kind, subject, episode, status, score, occurred_at, backfill, rev_id, members, reviewed_at)
    select wiki, kind, subject, episode, status, score, occurred_at, backfill, rev_id, members,
        (select max(reviewed_at) from reviews r where (r.wiki, r.kind, r.subject) = (a.wiki, a.kind, a.subject))
    from json_populate_recordset(null::alerts, %(rows)s) a
    order by occurred_at, rev_id
    on conflict (wiki, kind, subject, episode) do update set
        status = excluded.status, score = excluded.score,
        occurred_at = excluded.occurred_at, rev_id = excluded.rev_id, members = excluded.members,
        flagged_at = case when alerts.status = 'withdrawn' or not alerts.members @> excluded.members
            then now() else alerts.flagged_at end,
        backfill = alerts.backfill and (excluded.backfill or alerts.kind <> 'group')
    where (alerts.status, alerts.occurred_at, alerts.rev_id) <> (excluded.status, excluded.occurred_at, excluded.rev_id)
        or abs(alerts.score - excluded.score) > %(score_noise)s or alerts.members <> excluded.members
    returning id, wiki, occurred_at, status, backfill, xmax = 0 as new
), fed as (
    insert into alert_changes (alert_id, status, new) select id, status, new from saved order by id
)
select wiki, occurred_at from saved where new and not backfill

-- name: mark_reviewed
update alerts a
set reviewed_at = (select max(reviewed_at) from reviews r where (r.wiki, r.kind, r.subject) = (a.wiki, a.kind, a.subject))
from json_to_recordset(%(rows)s) given (wiki text, kind text, name text)
where (a.wiki, a.kind, a.subject) = (given.wiki, given.kind, given.name)

-- name: against_users
select a.* from json_to_recordset(%(users)s) u (wiki text, user_name text)
join alerts a on (a.wiki, a.kind, a.subject) = (u.wiki, 'user', u.user_name)

-- name: detach_hidden_names
-- A withdrawn alert would go on telling whose the edit was.
update alerts a set subject = '#' || a.id from edits e
where a.id = any(%(ids)s) and (e.wiki, e.rev_id) = (a.wiki, a.rev_id) and e.user_hidden

-- name: resolved_groups
select subject from alerts where (wiki, kind, status) = (%(wiki)s, 'group', 'resolved')

-- name: forget_members
-- Those who have no edit left, or none under their name.
update alerts a set members = array(
    select name from unnest(members) name join users u on (u.wiki, u.user_name) = (a.wiki, name) order by name
)
where (wiki, kind, status) = (%(wiki)s, 'group', 'withdrawn') and exists (
    select from unnest(members) name
    where not exists (select from users u where (u.wiki, u.user_name) = (a.wiki, name))
)

-- name: imported
select wiki, rev_id from json_to_recordset(%(edits)s) k (wiki text, rev_id bigint)
join edits e using (wiki, rev_id) join user_events v using (wiki, rev_id, user_name)
where (v.occurred_at, v.kind) = (e.edited_at, 'edit') and v.backfill

-- name: filter
-- It and the next are fragments of the queries below.
(%(wiki)s = '' or a.wiki = %(wiki)s)
and (%(kind)s::text is null or a.kind = %(kind)s)
and not (%(live_only)s and a.backfill)
and (%(reviewed)s::boolean is null or %(reviewed)s = a.reviewed)
and (%(user)s = '' or a.id = any(array(
    select id from alerts where members && array[%(user)s, replace(%(user)s, '_', ' ')]
    union all
    select own.id from stored_wikis w join user_events v using (wiki),
        lateral (select id, members from alerts own where (own.wiki, own.rev_id) = (v.wiki, v.rev_id) offset 0) own
    where %(wiki)s in ('', w.wiki) and v.user_name in (%(user)s, replace(%(user)s, '_', ' '))
        and v.kind = 'edit' and own.members is null
)))

-- name: standing
(a.status = %(status)s or (%(status)s::text is null and a.status <> 'withdrawn'))

-- name: count
select count(*) from (select from alerts a where {filter} and {standing} limit %(limit)s) some_of_them

-- name: by_id
select * from alerts where id = %(id)s

-- name: list
select a.* from alerts a
where {filter}
    and {standing}
    and (%(after_id)s::bigint is null or ({key}, id) < (select {key}, id from alerts where id = %(after_id)s))
order by {key} desc, id desc limit %(limit)s

-- name: changes
select a.id, a.wiki, a.kind, a.subject, a.episode, c.status, a.score, a.occurred_at, a.backfill, a.rev_id, a.reviewed,
    c.new, c.position
from alert_changes c join alerts a on a.id = c.alert_id
where c.position > %(after)s and c.position <= %(until)s
    and {filter} and (%(status)s::text is null or c.status = %(status)s)
order by c.position

-- name: notify
-- Those who listen hear of it at the commit.
notify alert_changes

-- name: listen
listen alert_changes

-- name: head
select coalesce(max(position), 0) as position from alert_changes

-- name: totals
select
    count(*) filter (where kind = 'edit') as edit_alerts,
    count(*) filter (where kind = 'edit' and status = 'open') as open_edit_alerts,
    count(*) filter (where kind = 'user') as user_alerts,
    (select count(*) from groups where wiki = any(%(wikis)s)) as groups
from alerts where wiki = any(%(wikis)s) and status <> 'withdrawn'
