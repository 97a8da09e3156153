-- name: begin
insert into replays (wiki) select unnest(%(wikis)s::text[])
on conflict (wiki) do update set (user_name, occurred_at, rev_id, kind) = (default, default, default, default)

-- name: users_of
select wiki from (select wiki from users union select wiki from marked_users) w
where model_of(wiki, 'users') = %(version)s order by wiki

-- name: take
-- The next events of a wiki that no other replica is at.
select r.wiki, e.user_name, e.occurred_at, e.rev_id, e.kind
from (select * from replays order by random() limit 1 for update skip locked) r
left join lateral (
    select * from user_events e
    where e.wiki = r.wiki
        and (e.user_name, e.occurred_at, e.rev_id, e.kind) > (r.user_name, r.occurred_at, r.rev_id, r.kind)
    order by user_name, occurred_at, rev_id, kind limit %(limit)s
) e on true
order by e.user_name, e.occurred_at, e.rev_id, e.kind

-- name: unscore
update user_events e set score = null, backfill = e.backfill or e.occurred_at < now() - %(recent)s
from json_populate_recordset(null::user_events, %(rows)s) r
where (e.wiki, e.user_name, e.occurred_at, e.rev_id, e.kind) = (r.wiki, r.user_name, r.occurred_at, r.rev_id, r.kind)

-- name: advance
update replays set (user_name, occurred_at, rev_id, kind) = (%(user_name)s, %(occurred_at)s, %(rev_id)s, %(kind)s)
where wiki = %(wiki)s

-- name: end
delete from replays where wiki = %(wiki)s

-- name: under_way
select exists (select from replays where wiki = %(wiki)s)
