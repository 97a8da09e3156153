-- name: mark
insert into marked_wikis select unnest(%(wikis)s::text[])

-- name: marked
select distinct wiki from marked_wikis

-- name: clear_marks
delete from marked_wikis where wiki = %(wiki)s

-- name: sightings
select e.title, e.edited_at, e.user_name
from (
    select rev_id from alerts where wiki = %(wiki)s and kind = 'edit' and status <> 'withdrawn'
    union
    select rev_id from user_events where wiki = %(wiki)s and flagged
) seen
join edits e on (e.wiki, e.rev_id) = (%(wiki)s, seen.rev_id)
where e.user_name is not null

-- name: embeddings
-- Those of two models cannot be compared, so users who await a replay are left out.
select user_name, embedding from users join current_models on current_models.version = users.model
where wiki = %(wiki)s and user_name = any(%(names)s)

-- name: delete
delete from groups where wiki = %(wiki)s

-- name: insert
insert into groups select * from json_populate_recordset(null::groups, %(rows)s)

-- name: list
select * from groups
where (%(wiki)s = '' or wiki = %(wiki)s)
    and (score < %(after_score)s or (score = %(after_score)s and id > %(after_id)s))
order by score desc, id limit %(limit)s
