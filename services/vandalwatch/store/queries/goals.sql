-- name: load
select kind, value from goals where (wiki, name) = (%(wiki)s, %(name)s)

-- name: save
insert into goals (wiki, name, kind, value) values (%(wiki)s, %(name)s, %(kind)s, %(value)s)
on conflict (wiki, name) do update set kind = excluded.kind, value = excluded.value

-- name: delete
delete from goals where (wiki, name) = (%(wiki)s, %(name)s)

-- name: apply
update goals set version = model_of(wiki, name), threshold = %(threshold)s where (wiki, name) = (%(wiki)s, %(name)s)

-- name: tradeoff
select tradeoff from tradeoffs where (wiki, version) = (%(wiki)s, coalesce(%(version)s, model_of(%(wiki)s, %(name)s)))

-- name: save_tradeoff
insert into tradeoffs values (%(wiki)s, %(version)s, %(tradeoff)s)
on conflict (wiki, version) do update set tradeoff = excluded.tradeoff

-- name: unmeasured
-- Wikis whose goal is for a model that no job has tried to measure since it came into use.
select distinct wiki from goals g join models m on m.version = model_of(g.wiki, g.name)
where not exists (select from tradeoffs t where (t.wiki, t.version) = (g.wiki, m.version))
    and not exists (
        select from jobs j where j.wiki = g.wiki and j.kind = 'measure' and j.queued_at > greatest(
            m.installed_at, (select max(greatest(promoted_at, rolled_back_at)) from promotions p where p.wiki = g.wiki)
        )
    )
