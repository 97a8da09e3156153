-- name: register
-- What held a source up in an earlier run may have been mended.
insert into followed_wikis (source) select unnest(%(sources)s::text[]) order by 1
on conflict (source) do update set problem = ''

-- name: holder
select * from followed_wikis where wiki = %(wiki)s

-- name: forget
delete from followed_wikis where source = %(source)s

-- name: rename
update followed_wikis set source = %(source)s, topics = '{}' where wiki = %(wiki)s

-- name: begin
insert into followed_wikis (source, wiki, started_at, position) values (%(source)s, %(wiki)s, %(start)s, %(start)s)
on conflict (source) do update set
    wiki = excluded.wiki, started_at = excluded.started_at, position = excluded.position,
    topics = '{}', rechecked = '{}', gap_start = null, gap_end = null

-- name: advance
-- Never backwards: a replica that was frozen may wake up with old news.
update followed_wikis set position = %(position)s, topics = %(topics)s
where wiki = any(%(wikis)s) and position <= %(position)s

-- name: skip
update followed_wikis set gap_start = position, gap_end = %(end)s, position = %(end)s
where wiki = any(%(wikis)s) and position < %(end)s
returning source, gap_start

-- name: save_problems
update followed_wikis f set problem = p.value from json_each_text(%(problems)s) p
where f.source = p.key and f.problem <> p.value

-- name: states
select source, wiki, least(position, owed.since) as position, owed.waiting, problem, gap_start, gap_end
from followed_wikis f, lateral (
    select count(*) as waiting, min(e.edited_at) filter (where r.attempts = 0) as since
    from refetches r join edits e using (wiki, rev_id) where r.wiki = f.wiki
) owed
order by source

-- name: beat
with dead as (
    delete from replicas where id in (
        select id from replicas where seen_at < now() - interval '1 day' and id <> %(id)s for update skip locked
    )
)
insert into replicas values (%(id)s, %(feeds)s, now())
on conflict (id) do update set feeds = excluded.feeds, seen_at = excluded.seen_at

-- name: alive
select id, feeds from replicas where seen_at > now() - %(silence)s

-- name: leave
delete from replicas where id = %(id)s
