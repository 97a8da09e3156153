-- name: horizon
-- A followed wiki is known up to its position, however quiet it is.
select least(now(), greatest(max(edited_at), (select position from followed_wikis where wiki = %(wiki)s))) as horizon
from edits where wiki = %(wiki)s

-- name: wanted
-- The latest edits that have had time to be undone, the reviewed ones, and all the reverts that follow from those.
-- A wiki that is small enough is read whole.
with recursive chosen as (
    (select rev_id from edits where wiki = %(wiki)s and edited_at <= %(settled_by)s order by edited_at desc limit %(limit)s)
    union
    (select rev_id from edits where wiki = %(wiki)s and edited_at > %(settled_by)s order by edited_at limit %(limit)s / 10)
    union
    (select subject::bigint from reviews where (wiki, kind) = (%(wiki)s, 'edit') order by reviewed_at desc limit %(limit)s / 10)
    union
    select e.found_revert_rev_id from chosen c,
    lateral (select found_revert_rev_id from edits e where (e.wiki, e.rev_id) = (%(wiki)s, c.rev_id) limit 1) e
    where e.found_revert_rev_id is not null
)
select rev_id from chosen order by rev_id

-- name: bots
select user_name from editors where wiki = %(wiki)s and 'bot' = any(groups)

-- name: forget_labels
delete from labels where wiki = %(wiki)s

-- name: save_labels
insert into labels select %(wiki)s, rev_id, vandalism, word_labels
from json_to_recordset(%(rows)s) r (rev_id bigint, vandalism boolean, word_labels jsonb)

-- name: keep
insert into kept_examples
select e.wiki, e.rev_id, e.parent_id, e.page_id, e.edited_at, i.info, d.format, d.diff,
    coalesce(r.vandalism, l.vandalism), r.wiki is not null, case when r.wiki is null then l.word_labels end
from json_to_recordset(%(infos)s) i (rev_id bigint, info jsonb)
join edits e on (e.wiki, e.rev_id) = (%(wiki)s, i.rev_id)
join diffs d on (d.wiki, d.rev_id) = (e.wiki, e.rev_id)
left join labels l on (l.wiki, l.rev_id) = (e.wiki, e.rev_id)
left join (
    select * from review_majorities where (wiki, kind) = (%(wiki)s, 'edit') and subject = any(%(subjects)s)
) r on r.subject = e.rev_id::text
where d.diff is not null and case when r.wiki is null then l.vandalism else r.vandalism end is not null
on conflict do nothing

-- name: kept
select * from kept_examples k where wiki = %(wiki)s
    and not exists (select from edits e where (e.wiki, e.rev_id) = (k.wiki, k.rev_id))

-- name: prune
delete from kept_examples where (wiki, rev_id) in (
    select wiki, rev_id from (
        select wiki, rev_id, vandalism, row_number() over (partition by wiki, vandalism order by edited_at desc) as age
        from kept_examples
    ) k where age > case when vandalism then %(vandal)s else %(good)s end
)

-- name: purge
delete from kept_examples where wiki = %(wiki)s
    and (rev_id = any(%(rev_ids)s) or parent_id = any(%(rev_ids)s) or page_id = any(%(page_ids)s))
