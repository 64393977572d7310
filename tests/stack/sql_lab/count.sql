USE lake.crm;

INSERT OVERWRITE countries
SELECT country, COUNT(id) FROM contacts GROUP BY country;
