-- name: load
select e.* from json_to_recordset(%(keys)s) k (wiki text, rev_id bigint) join edits e using (wiki, rev_id)

-- name: reports
select e.*, d.highlights, v.score as user_score, v.model as user_model,
    (select moved_to from pages p where e.moved and (p.wiki, p.page_id) = (e.wiki, e.page_id)) as moved_to
from json_to_recordset(%(keys)s) k (wiki text, rev_id bigint)
join edits e using (wiki, rev_id)
left join diffs d using (wiki, rev_id)
left join user_events v
    on (v.wiki, v.user_name, v.occurred_at, v.rev_id, v.kind) = (e.wiki, e.user_name, e.edited_at, e.rev_id, 'edit')

-- name: around
-- For each span of a page's history: the revisions in it, and `margin` more on each side.
select near.*
from json_to_recordset(%(spans)s) s (
    wiki text, page text, first_at timestamptz, first_id bigint, last_at timestamptz, last_id bigint
),
lateral (
    (
        select * from edits e
        where (e.wiki, page_of(e.title, e.page_id, e.moved)) = (s.wiki, s.page)
            and (e.edited_at, e.rev_id) < (s.first_at, s.first_id)
        order by e.edited_at desc, e.rev_id desc limit %(margin)s
    ) union all (
        select * from edits e
        where (e.wiki, page_of(e.title, e.page_id, e.moved)) = (s.wiki, s.page)
            and (e.edited_at, e.rev_id) between (s.first_at, s.first_id) and (s.last_at, s.last_id)
        order by e.edited_at, e.rev_id
    ) union all (
        select * from edits e
        where (e.wiki, page_of(e.title, e.page_id, e.moved)) = (s.wiki, s.page)
            and (e.edited_at, e.rev_id) > (s.last_at, s.last_id)
        order by e.edited_at, e.rev_id limit %(margin)s
    )
) near

-- name: save
-- The caller has merged each row with the stored one, under the wiki's lock.
insert into edits
select * from json_populate_recordset(json_populate_record(null::edits, json_build_object('changed_at', now())), %(rows)s)
on conflict (wiki, rev_id) do update set
    title = excluded.title, user_name = excluded.user_name, comment = excluded.comment, parent_id = excluded.parent_id,
    page_id = excluded.page_id, categories = excluded.categories,
    sha1 = excluded.sha1, parent_sha1 = excluded.parent_sha1,
    edit_score = excluded.edit_score, flagged = excluded.flagged, model = excluded.model,
    unscored_reason = excluded.unscored_reason,
    stated_revert_at = excluded.stated_revert_at, stated_revert_by = excluded.stated_revert_by,
    found_revert_at = excluded.found_revert_at, found_revert_by = excluded.found_revert_by,
    found_revert_rev_id = excluded.found_revert_rev_id, repair = excluded.repair,
    assumed_first = excluded.assumed_first,
    text_hidden = excluded.text_hidden, user_hidden = excluded.user_hidden, comment_hidden = excluded.comment_hidden,
    parent_hidden = excluded.parent_hidden, undoes_from = excluded.undoes_from, undoes_to = excluded.undoes_to,
    trusted = excluded.trusted, moved = excluded.moved, blocked_at = excluded.blocked_at,
    deleted_at = excluded.deleted_at, changed_at = excluded.changed_at

-- name: save_diffs
insert into diffs select * from json_populate_recordset(null::diffs, %(rows)s)
on conflict (wiki, rev_id) do update set format = excluded.format, diff = excluded.diff, highlights = excluded.highlights

-- name: diffs
select wiki, rev_id, diff from json_to_recordset(%(keys)s) k (wiki text, rev_id bigint) join diffs using (wiki, rev_id)
where diff is not null

-- name: drop_diffs
delete from diffs d using json_to_recordset(%(keys)s) k (wiki text, rev_id bigint)
where (d.wiki, d.rev_id) = (k.wiki, k.rev_id)

-- name: purge_diffs
update diffs d set diff = null, highlights = highlights || '{"words": [], "sentences": [], "removed_text": ""}'
from json_to_recordset(%(keys)s) k (wiki text, rev_id bigint)
where (d.wiki, d.rev_id) = (k.wiki, k.rev_id)

-- name: made_at
select rev_id from edits
where wiki = %(wiki)s and edited_at = any(%(times)s) and page_of(title, page_id, moved) = any(
    %(title)s::text || array(select page_of('', page_id, true) from pages where (wiki, moved_to) = (%(wiki)s, %(title)s))
)

-- name: has_wiki
select exists (select from edits where wiki = %(wiki)s)
