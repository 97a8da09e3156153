-- name: save
insert into sites select key, value, %(followed)s from json_each_text(%(main_pages)s) order by key
on conflict (wiki) do update set main_page = excluded.main_page, followed = excluded.followed
where (excluded.followed or not sites.followed) and sites <> excluded

-- name: known
select wiki, main_page
from (select wiki from stored_wikis union select wiki from followed_wikis where wiki is not null) w
left join sites using (wiki)
order by wiki

-- name: language
select lang from edits where wiki = %(wiki)s order by rev_id desc limit 1
