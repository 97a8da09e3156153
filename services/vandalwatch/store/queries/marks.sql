-- name: mark
-- An import pushes its users' due time back with each batch; a live edit's is never pushed back.
-- Everyone locks marks in this order, so nobody deadlocks.
insert into marked_users (wiki, user_name, live, marked_at, due_at)
select wiki, user_name, %(live)s, now(), now() + %(patience)s
from json_to_recordset(%(users)s) u (wiki text, user_name text)
order by wiki, user_name
on conflict (wiki, user_name) do update set
    live = marked_users.live or excluded.live,
    due_at = case
        when marked_users.live or excluded.live then least(marked_users.due_at, excluded.due_at)
        else excluded.due_at
    end

-- name: lock_named
select wiki, user_name
from json_to_recordset(%(users)s) u (wiki text, user_name text) join marked_users m using (wiki, user_name)
order by wiki, user_name
for update of m

-- name: lock_due
select wiki, user_name from marked_users
where due_at <= now() or marked_at <= %(marked_by)s
order by due_at limit %(limit)s
for update skip locked

-- name: count_due
select count(*) from marked_users where due_at <= now() or marked_at <= %(marked_by)s

-- name: clear
-- A user who still has unscored events stays marked.
delete from marked_users m
using json_to_recordset(%(users)s) u (wiki text, user_name text)
where (m.wiki, m.user_name) = (u.wiki, u.user_name) and (
    select true from user_events e
    where (e.wiki, e.user_name) = (u.wiki, u.user_name) and e.score is null limit 1
) is null
returning m.wiki, m.user_name
