-- name: save_states
-- Only the state after a user's latest event is kept.
insert into users (wiki, user_name, score, embedding, model)
select wiki, user_name, score, embedding, %(model)s
from json_to_recordset(%(rows)s) r (
    wiki text, user_name text, occurred_at timestamptz, rev_id bigint, kind text collate "C",
    score double precision, embedding real[]
)
where (
    select true from user_events e
    where (e.wiki, e.user_name) = (r.wiki, r.user_name)
        and (e.occurred_at, e.rev_id, e.kind) > (r.occurred_at, r.rev_id, r.kind)
    limit 1
) is null
on conflict (user_name, wiki) do update
set score = excluded.score, embedding = excluded.embedding, model = excluded.model

-- name: wikis_with_name
select wiki from users where user_name = %(name)s
union
select wiki from marked_users where user_name = %(name)s
order by wiki

-- name: summary
select counts.*, u.score, coalesce(u.model, '') as model
from (
    select
        count(*) filter (where kind = 'edit') as edits,
        count(*) filter (where kind = 'revert') as reverted_edits,
        min(occurred_at) filter (where flagged) as first_alert_time
    from user_events where (wiki, user_name) = (%(wiki)s, %(name)s)
) counts
left join users u on (u.wiki, u.user_name) = (%(wiki)s, %(name)s)

-- name: latest_events
select v.*, e.edit_score
from user_events v join edits e using (wiki, rev_id)
where (v.wiki, v.user_name) = (%(wiki)s, %(name)s)
order by v.occurred_at desc, v.rev_id desc, v.kind desc limit %(limit)s
