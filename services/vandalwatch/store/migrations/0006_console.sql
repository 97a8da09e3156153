-- Where each wiki is on the web, for links. Nothing is ever fetched from these addresses.
create table sites (
    wiki text primary key,
    main_page text not null,
    followed boolean not null
);

alter table reviews
    drop constraint reviews_kind_check,
    add constraint reviews_kind_check check (kind in ('edit', 'user', 'group'));

-- An embedding's shadow on a plane, in which PostgreSQL can find neighbours with no extension. It lies within 4
-- of a centre that each wiki and model has to itself, and the centres are 16 or more apart.
create function place_of(wiki text, model text, embedding real[]) returns point language sql immutable
return (
    select point(
        16 * ('x' || left(md5(wiki || ' ' || model), 6))::bit(24)::integer + sum(x) filter (where n <= 16) / size,
        sum(x) filter (where n > 16) / size
    )
    from unnest(embedding::float8[]) with ordinality parts (x, n),
        (select greatest(sqrt(sum(x * x)), 1e-9) as size from unnest(embedding::float8[]) x) whole
    group by size
);
alter table users add place point generated always as (place_of(wiki, model, embedding)) stored;
create index users_by_place on users using gist (place);
