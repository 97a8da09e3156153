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
