-- name: create_history
create table if not exists schema_migrations (
    version integer primary key,
    applied_at timestamptz not null default now()
)

-- name: applied
select version from schema_migrations

-- name: record
insert into schema_migrations (version) values (%(version)s)

-- name: lock
-- Held until the transaction ends.
select pg_advisory_xact_lock(hashtextextended(%(name)s, 0))

-- name: limit_idling
-- Until the transaction ends.
select set_config('idle_in_transaction_session_timeout', %(limit)s, true)

-- name: end_frozen
-- Only connections like our own, so never a backup's or a person's.
with ours as materialized (
    select * from pg_stat_activity
    where (datname, usename, application_name) = (current_database(), session_user, current_setting('application_name'))
)
select pg_terminate_backend(pid) from ours
where state = 'active' and wait_event in ('ClientRead', 'ClientWrite') and query_start < now() - %(patience)s::interval
    and pid in (select unnest(pg_blocking_pids(pid)) from ours where wait_event_type = 'Lock')
