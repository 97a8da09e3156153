-- name: mark
insert into marked_wikis select unnest(%(wikis)s::text[])

-- name: marked
select distinct wiki from marked_wikis

-- name: clear_marks
delete from marked_wikis where wiki = %(wiki)s

-- name: sightings
-- The limits force a look-up for each row. A wiki that is newer than the planner's statistics counts as one row,
-- and a plain join may then read all of it for each.
select e.edited_at, e.rev_id, e.user_name, e.title, e.namespace,
    array_to_string(array(select jsonb_array_elements(d.highlights -> 'words') ->> 'text'), ' ')
from (
    select wiki, rev_id from alerts where wiki = %(wiki)s and kind = 'edit' and status <> 'withdrawn'
    union
    select wiki, rev_id from user_events
    where wiki = %(wiki)s and score >= %(suspect_score)s and (edit_score < %(sound_score)s) is not true
) seen
cross join lateral (select * from edits e where (e.wiki, e.rev_id) = (seen.wiki, seen.rev_id) limit 1) e
left join lateral (select highlights from diffs d where (d.wiki, d.rev_id) = (e.wiki, e.rev_id) limit 1) d on true
where e.user_name is not null and not e.repair and not e.trusted

-- name: embeddings
-- Those of two models cannot be compared.
select user_name, embedding from users
where wiki = %(wiki)s and model = (select model_of(%(wiki)s, 'users')) and user_name = any(%(names)s)

-- name: of_wiki
select * from groups where wiki = %(wiki)s

-- name: by_id
select * from groups where id = any(%(ids)s)

-- name: of_user
select * from groups where wiki = %(wiki)s and users @> array[%(name)s::text]

-- name: edits
select v.* from groups g, unnest(g.users[:%(members)s]) name,
lateral (
    select * from user_events v
    where (v.wiki, v.user_name, v.kind) = (g.wiki, name, 'edit') and occurred_at between g.first_time and g.last_time
    order by title = any(g.pages) desc, edit_score desc nulls last, rev_id limit %(each)s
) v
where g.id = %(id)s
order by occurred_at, rev_id

-- name: delete
delete from groups where id = any(%(ids)s)

-- name: insert
insert into groups select * from json_populate_recordset(null::groups, %(rows)s)

-- name: list
select * from groups
where (%(wiki)s = '' or wiki = %(wiki)s)
    and (score < %(after_score)s or (score = %(after_score)s and id > %(after_id)s))
order by score desc, id limit %(limit)s
