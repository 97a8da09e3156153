-- name: add
-- A person who asks for what the schedule has queued takes that job over.
insert into jobs (kind, wiki, version, requested_by) values (%(kind)s, %(wiki)s, %(version)s, %(by)s)
on conflict (kind, wiki, version) where finished_at is null do update
set requested_by = case when jobs.requested_by = %(schedule)s then excluded.requested_by else jobs.requested_by end
returning *

-- name: load
select * from jobs where id = %(id)s

-- name: list
select * from jobs where %(wiki)s in ('', wiki) and (%(before)s::bigint is null or id < %(before)s)
order by id desc limit %(limit)s

-- name: due_retention
insert into schedules values ('retention', '', now())
on conflict (kind, wiki) do update set planned_at = now() where schedules.planned_at <= now() - %(period)s
returning wiki

-- name: due_retraining
-- A wiki is first due one period after it is first seen. After that, it takes an edit or a verdict that is new.
with planned as (
    insert into schedules select 'retrain', wiki, now() from stored_wikis
    on conflict (kind, wiki) do update set planned_at = now() where schedules.planned_at <= now() - %(period)s
    returning wiki, xmax = 0 as new
)
select wiki from planned p, lateral (
    select coalesce(max(started_at), '-infinity') as at from jobs j where (j.wiki, j.kind, j.state) = (p.wiki, 'retrain', 'done')
) done
where not new and (
    exists (select from edits e where e.wiki = p.wiki and e.changed_at > done.at)
    or exists (select from reviews r where r.wiki = p.wiki and r.reviewed_at > done.at)
    or exists (select from blocks b where b.wiki = p.wiki and b.changed_at > done.at)
)

-- name: next_to_send
-- The first job that nobody runs, and that no message is on its way for. People's jobs go first.
update jobs set sent_at = now() where id = (
    select id from jobs where finished_at is null and coalesce(sent_at < now() - %(patience)s, true)
        and job_lock(id) not in (
            select (classid::bigint << 32) | objid::bigint from pg_locks
            where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())
        )
    order by requested_by = %(schedule)s, id limit 1 for update skip locked
)
returning id

-- name: lock
select pg_try_advisory_lock(job_lock(%(id)s)) as locked, set_config('idle_session_timeout', %(limit)s, false)

-- name: begin
update jobs set state = 'running', attempts = attempts + 1, started_at = now(), sent_at = null, step = '', progress = 0
where id = %(id)s and finished_at is null
returning *

-- name: update
-- Only the latest attempt may write.
update jobs set
    step = coalesce(%(step)s, step), progress = coalesce(%(progress)s, progress),
    outcomes = outcomes || %(outcomes)s::jsonb, expired_edits = expired_edits + %(expired)s
where (id, attempts) = (%(id)s, %(attempt)s) and finished_at is null
returning requested_by

-- name: finish
update jobs set state = %(state)s, problem = %(problem)s, finished_at = now(), step = '',
    progress = case when %(state)s = 'done' then 1 else progress end
where (id, attempts) = (%(id)s, %(attempt)s) and finished_at is null

-- name: prune
-- Retention runs every hour, so only its latest job stays, and those that failed.
delete from jobs where finished_at < now() - %(age)s
    or (kind, state) = ('retention', 'done') and id < (select max(id) from jobs where kind = 'retention')

-- name: has_messages
select to_regclass('kombu_message') is not null as found

-- name: prune_messages
-- Celery's database transport only hides a message that it has delivered.
delete from kombu_message where not visible
