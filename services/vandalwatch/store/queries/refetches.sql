-- name: defer
insert into refetches select %(wiki)s, unnest(%(rev_ids)s::bigint[]), 0, now() order by 2
on conflict do nothing

-- name: fail
-- Each pause is twice the last.
insert into refetches as r select %(wiki)s, unnest(%(rev_ids)s::bigint[]), 1, now() + interval '1 second' order by 2
on conflict (wiki, rev_id) do update set attempts = r.attempts + 1, due_at = now() + 2 ^ r.attempts * interval '1 second'

-- name: finish
delete from refetches
where wiki = %(wiki)s and (rev_id = any(%(done)s) or (rev_id = any(%(failed)s) and attempts >= %(attempts)s))

-- name: due_wikis
select wiki from refetches where wiki = any(%(wikis)s) and due_at <= now() group by wiki order by min(due_at)

-- name: due
select rev_id from refetches where wiki = %(wiki)s and due_at <= now() order by due_at, rev_id limit %(limit)s

-- name: retry_unscored
insert into refetches
select wiki, rev_id, 1, now() from edits
where wiki = %(wiki)s and edit_score is null and not text_hidden and not parent_hidden
on conflict (wiki, rev_id) do update set attempts = least(refetches.attempts, 1), due_at = now()

-- name: next_alerted
select rev_id, edited_at, parent_id, text_hidden from edits
where wiki = %(wiki)s and rev_id = any(array(
    select distinct rev_id from alerts
    where wiki = %(wiki)s and rev_id < %(below)s and occurred_at > now() - interval '7 days'
    order by rev_id desc limit %(limit)s
))

-- name: next_any
select rev_id, edited_at, parent_id, text_hidden from edits where wiki = %(wiki)s and rev_id < %(below)s
order by rev_id desc limit %(limit)s

-- name: walked
update followed_wikis set rechecked = rechecked || jsonb_build_object(%(walk)s::text, %(below)s::bigint)
where wiki = %(wiki)s
