-- name: wikis
select wiki from stored_wikis

-- Each of the others gives a `value`, and its labels. None reads every edit.

-- name: open_alerts
select wiki, kind, coalesce(value, 0) as value
from stored_wikis cross join unnest(array['edit', 'user', 'group']) kind left join (
    select wiki, kind, count(*) as value from alerts
    where occurred_at > now() - interval '1 day' and status = 'open' and not backfill group by wiki, kind
) counted using (wiki, kind)

-- name: reviewed_alerts
select wiki, kind, verdict, count(subject) as value
from stored_wikis cross join unnest(array['edit', 'user']) kind
cross join (values (true, 'vandalism'), (false, 'good')) v (vandalism, verdict)
left join (
    select m.* from (select distinct wiki, kind, subject from reviews where reviewed_at > now() - interval '30 days') r
    cross join lateral (
        select * from review_majorities m where (m.wiki, m.kind, m.subject) = (r.wiki, r.kind, r.subject) limit 1
    ) m
    where exists (select from alerts a where (a.wiki, a.kind, a.subject) = (r.wiki, r.kind, r.subject))
) reviewed using (wiki, kind, vandalism)
group by wiki, kind, verdict

-- name: groups
select wiki, count(id) as value from stored_wikis left join groups using (wiki) group by wiki

-- name: group_members
select wiki, coalesce(sum(cardinality(users)), 0) as value from stored_wikis left join groups using (wiki) group by wiki

-- name: model_in_use
select wiki, model, model_of(wiki, model) as version, 1 as value
from stored_wikis cross join unnest(array['edits', 'users']) model

-- name: retraining_failed
select wiki, count(*) filter (where state = 'failed') as value from stored_wikis w left join lateral (
    select state from jobs j where (j.wiki, j.kind) = (w.wiki, 'retrain') and finished_at is not null
    order by id desc limit 1
) latest on true
group by wiki

-- name: jobs_unfinished
select s as state, count(id) as value
from unnest(array['queued', 'running']) s left join jobs on state = s and finished_at is null group by s

-- name: users_waiting
select count(*) as value from marked_users

-- name: database_size_bytes
select pg_database_size(current_database()) as value

-- name: database_connections
select sum(numbackends) as value from pg_stat_database

-- name: database_max_connections
select current_setting('max_connections')::integer as value
