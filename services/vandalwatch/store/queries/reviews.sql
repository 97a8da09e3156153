-- name: unknown
select * from json_to_recordset(%(rows)s) r (wiki text, kind text, name text)
where not case kind
    when 'edit' then exists (select from edits e where (e.wiki, e.rev_id) = (r.wiki, r.name::bigint) offset 0)
    when 'user' then exists (select from user_events v where (v.wiki, v.user_name) = (r.wiki, r.name) offset 0)
    else exists (select from groups g where (g.wiki, g.id) = (r.wiki, r.name) offset 0)
end
limit 1

-- name: save
with given as (
    select * from json_to_recordset(%(rows)s) r (wiki text, kind text, name text, vandalism boolean)
), withdrawn as (
    delete from reviews
    where (wiki, kind, subject) in (select wiki, kind, name from given where vandalism is null) and reviewer = %(by)s
)
insert into reviews select wiki, kind, name, %(by)s, vandalism, least(%(at)s, now()) from given where vandalism is not null
order by wiki, kind, name
on conflict (wiki, kind, subject, reviewer) do update set vandalism = excluded.vandalism, reviewed_at = excluded.reviewed_at

-- name: votes
select r.* from json_to_recordset(%(subjects)s) s (wiki text, kind text, name text)
join reviews r on (r.wiki, r.kind, r.subject) = (s.wiki, s.kind, s.name)
order by reviewed_at, reviewer

-- name: majorities
select subject, vandalism from review_majorities where (wiki, kind) = (%(wiki)s, %(kind)s)
