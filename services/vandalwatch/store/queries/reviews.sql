-- name: unknown
select * from json_to_recordset(%(rows)s) r (wiki text, kind text, subject text, rev_id bigint)
where not case when kind = 'edit' then exists (select from edits e where (e.wiki, e.rev_id) = (r.wiki, r.rev_id))
    else exists (select from user_events v where (v.wiki, v.user_name) = (r.wiki, r.subject)) end
limit 1

-- name: save
with given as (
    select * from json_to_recordset(%(rows)s) r (wiki text, kind text, subject text, vandalism boolean)
), withdrawn as (
    delete from reviews
    where (wiki, kind, subject) in (select wiki, kind, subject from given where vandalism is null) and reviewer = %(by)s
)
insert into reviews select wiki, kind, subject, %(by)s, vandalism from given where vandalism is not null
order by wiki, kind, subject
on conflict (wiki, kind, subject, reviewer) do update set vandalism = excluded.vandalism, reviewed_at = now()

-- name: majorities
select subject, vandalism from review_majorities where (wiki, kind) = (%(wiki)s, %(kind)s)
