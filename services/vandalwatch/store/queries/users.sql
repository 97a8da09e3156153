-- name: save_states
-- Only the state after a user's latest event is kept.
insert into users (wiki, user_name, score, embedding, explanation, model)
select wiki, user_name, score, embedding, explanation, %(model)s
from json_to_recordset(%(rows)s) r (
    wiki text, user_name text, occurred_at timestamptz, rev_id bigint, kind text collate "C",
    score double precision, embedding real[], explanation jsonb
)
where (
    select true from user_events e
    where (e.wiki, e.user_name) = (r.wiki, r.user_name)
        and (e.occurred_at, e.rev_id, e.kind) > (r.occurred_at, r.rev_id, r.kind)
    limit 1
) is null
on conflict (user_name, wiki) do update set
    score = excluded.score, embedding = excluded.embedding, explanation = excluded.explanation, model = excluded.model

-- name: forget_eventless
with gone as (
    select * from json_to_recordset(%(users)s) u (wiki text, user_name text)
    where (select true from user_events e where (e.wiki, e.user_name) = (u.wiki, u.user_name) limit 1) is null
), states as (
    delete from users where (wiki, user_name) in (select * from gone)
), verdicts as (
    delete from reviews where kind = 'user' and (wiki, subject) in (select * from gone)
)
delete from editors where (wiki, user_name) in (select * from gone)

-- name: wikis_with_name
select wiki from users where user_name = %(name)s
union
select wiki from marked_users where user_name = %(name)s
order by wiki

-- name: summary
select counts.*, u.score, coalesce(u.model, '') as model, coalesce(u.explanation, '[]') as explanation,
    (select min(occurred_at) from alarming_events where (wiki, user_name) = (%(wiki)s, %(name)s)) as first_alert_time,
    w.seen_at, w.groups, w.edit_count, w.registered_at
from (
    select
        count(*) filter (where kind = 'edit') as edits,
        count(*) filter (where kind = 'revert') as reverted_edits
    from user_events where (wiki, user_name) = (%(wiki)s, %(name)s)
) counts
left join users u on (u.wiki, u.user_name) = (%(wiki)s, %(name)s)
left join editors w on (w.wiki, w.user_name) = (%(wiki)s, %(name)s)

-- name: briefs
select wiki, user_name, score, explanation, counts.*
from json_to_recordset(%(users)s) k (wiki text, user_name text) join users u using (wiki, user_name),
lateral (
    select count(*) filter (where kind = 'edit') as edits, count(*) filter (where kind = 'revert') as reverted_edits
    from user_events v where (v.wiki, v.user_name) = (u.wiki, u.user_name)
) counts

-- name: latest_events
select * from user_events where (wiki, user_name) = (%(wiki)s, %(name)s)
order by occurred_at desc, rev_id desc, kind desc limit %(limit)s

-- name: nearby
-- The embeddings of two models cannot be compared.
select array_send(own.embedding) as own, others.*
from users own, lateral (
    select array_agg(user_name) as names, array_agg(score) as scores, string_agg(array_send(embedding), '') as embeddings
    from (select wiki, model, user_name, score, embedding from users order by place <-> own.place limit %(compared)s + 1) other
    where (other.wiki, other.model) = (own.wiki, own.model) and other.user_name <> own.user_name
) others
where (own.wiki, own.user_name) = (%(wiki)s, %(name)s)
