-- name: commit_range
insert into sources (id, committed, updated_at)
values (%(id)s, int8multirange(int8range(%(start)s, %(end)s)), now())
on conflict (id) do update
set committed = sources.committed + excluded.committed, updated_at = greatest(sources.updated_at, now())

-- name: checkpoint
-- The end of the unbroken run from the start, so it never passes an uncommitted batch.
select upper(run) as position from sources, unnest(committed) run where id = %(id)s and lower(run) = 0

-- name: last_commit
select updated_at from sources where id = %(id)s
