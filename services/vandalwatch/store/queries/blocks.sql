-- name: save
-- Names the known users whom the new entries concern. A name is in `marked_users` before it is in `users`.
with given as (
    select * from json_to_recordset(%(rows)s) r (
        target text, timestamp timestamptz, log_id bigint, action text, until timestamptz, reason text
    )
), inserted as (
    insert into blocks (wiki, target_hash, logged_at, log_id, action, until, reason, network)
    select %(wiki)s, hash_of(target), timestamp, log_id, action, until,
        coalesce((select '' from hidden_log_entries h where (h.wiki, h.log_id) = (%(wiki)s, given.log_id)), reason),
        case when target like '%%/%%' then address_of(target) end
    from given
    on conflict do nothing
    returning wiki, target_hash, network
), saved as (
    select distinct wiki, target, network from inserted join given on hash_of(target) = target_hash
)
select u.user_name from saved b join users u on (u.wiki, u.user_name) = (b.wiki, b.target)
union
select u.user_name from saved b join users u on u.wiki = b.wiki
    and address_of(u.user_name) between network(b.network) and host(broadcast(b.network))::inet
union
select m.user_name from marked_users m, saved b
where m.wiki = %(wiki)s and (m.user_name = b.target or (b.network is not null and address_of(m.user_name) <<= b.network))

-- name: purge_reasons
with kept as (
    insert into hidden_log_entries select %(wiki)s, unnest(%(log_ids)s::bigint[]) on conflict do nothing
)
update blocks set reason = '' where wiki = %(wiki)s and log_id = any(%(log_ids)s)

-- name: of_users
select u.wiki, u.user_name, coalesce(b.network::text, u.user_name) as target,
    b.action, b.logged_at, b.until, b.reason, b.log_id
from json_to_recordset(%(users)s) u (wiki text, user_name text),
lateral (
    select * from blocks b where (b.wiki, b.target_hash) = (u.wiki, hash_of(u.user_name))
    union
    select * from blocks b where b.wiki = u.wiki and b.network >>= (select address_of(u.user_name))
) b
order by b.logged_at, b.log_id
