-- PostgreSQL plans a SQL function anew for each statement that calls it, and keeps the plans of PL/pgSQL.
-- Each live edit calls both of these. They give what they gave before.
create or replace function model_of(wanted_wiki text, wanted_name text) returns text language plpgsql stable as $$
begin
    return coalesce(
        (
            select version from promotions where (wiki, name) = (wanted_wiki, wanted_name) and rolled_back_at is null
            order by id desc limit 1
        ),
        (select version from current_models where name = wanted_name)
    );
end $$;

create or replace function place_of(wiki text, model text, embedding real[]) returns point language plpgsql immutable as $$
begin
    return (
        select point(
            16 * ('x' || left(md5(wiki || ' ' || model), 6))::bit(24)::integer + sum(x) filter (where n <= 16) / size,
            sum(x) filter (where n > 16) / size
        )
        from unnest(embedding::float8[]) with ordinality parts (x, n),
            (select greatest(sqrt(sum(x * x)), 1e-9) as size from unnest(embedding::float8[]) x) whole
        group by size
    );
end $$;

create index alerts_by_member on alerts using gin (members) where members is not null;
