-- name: add
insert into user_events select * from json_populate_recordset(null::user_events, %(rows)s)

-- name: delete
delete from user_events e using json_populate_recordset(null::user_events, %(rows)s) r
where (e.wiki, e.user_name, e.occurred_at, e.rev_id, e.kind) = (r.wiki, r.user_name, r.occurred_at, r.rev_id, r.kind)

-- name: unscore_neighbours
-- Unscoring the event before a retracted one makes scoring redo every window that held it. If there is none
-- before, the one after serves.
update user_events e set score = null
from json_populate_recordset(null::user_events, %(rows)s) r,
lateral (
    (
        select occurred_at, rev_id, kind from user_events p
        where (p.wiki, p.user_name) = (r.wiki, r.user_name)
            and (p.occurred_at, p.rev_id, p.kind) < (r.occurred_at, r.rev_id, r.kind)
        order by occurred_at desc, rev_id desc, kind desc limit 1
    ) union all (
        select occurred_at, rev_id, kind from user_events p
        where (p.wiki, p.user_name) = (r.wiki, r.user_name)
        order by occurred_at, rev_id, kind limit 1
    )
    limit 1
) p
where (e.wiki, e.user_name, e.occurred_at, e.rev_id, e.kind) = (r.wiki, r.user_name, p.occurred_at, p.rev_id, p.kind)

-- name: claim
-- The users' first unscored events, with `context` events before and after each unbroken run of them.
-- Nothing else is read, so a late event costs the same however long the history is.
with claimed as (
    select e.*
    from json_to_recordset(%(users)s) u (wiki text, user_name text),
    lateral (
        select * from user_events e
        where (e.wiki, e.user_name) = (u.wiki, u.user_name) and e.score is null
        order by occurred_at, rev_id, kind limit %(limit)s
    ) e
    limit %(limit)s
), context as (
    select near.* from claimed c, lateral (
        select * from user_events e
        where (e.wiki, e.user_name) = (c.wiki, c.user_name)
            and (e.occurred_at, e.rev_id, e.kind) < (c.occurred_at, c.rev_id, c.kind)
        order by occurred_at desc, rev_id desc, kind desc limit %(context)s
    ) near
    where (
        select e.score is not null from user_events e
        where (e.wiki, e.user_name) = (c.wiki, c.user_name)
            and (e.occurred_at, e.rev_id, e.kind) < (c.occurred_at, c.rev_id, c.kind)
        order by occurred_at desc, rev_id desc, kind desc limit 1
    )
    union
    select near.* from claimed c, lateral (
        select * from user_events e
        where (e.wiki, e.user_name) = (c.wiki, c.user_name)
            and (e.occurred_at, e.rev_id, e.kind) > (c.occurred_at, c.rev_id, c.kind)
        order by occurred_at, rev_id, kind limit %(context)s
    ) near
    where (
        select e.score is not null from user_events e
        where (e.wiki, e.user_name) = (c.wiki, c.user_name)
            and (e.occurred_at, e.rev_id, e.kind) > (c.occurred_at, c.rev_id, c.kind)
        order by occurred_at, rev_id, kind limit 1
    )
)
select *, true as claimed from claimed
union all
select *, false from (select * from context except select * from claimed) rest
order by wiki, user_name, occurred_at, rev_id, kind

-- name: save_scores
update user_events e set score = r.score, flagged = r.flagged, model = %(model)s
from json_populate_recordset(null::user_events, %(rows)s) r
where (e.wiki, e.user_name, e.occurred_at, e.rev_id, e.kind) = (r.wiki, r.user_name, r.occurred_at, r.rev_id, r.kind)

-- name: flags
select wiki, user_name, occurred_at, occurred_at - delay_s * interval '1 second' as edited_at, rev_id, score, backfill
from json_to_recordset(%(users)s) u (wiki text, user_name text) join alarming_events using (wiki, user_name)
order by wiki, user_name, occurred_at, rev_id, kind
