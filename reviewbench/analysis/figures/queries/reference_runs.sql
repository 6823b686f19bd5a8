-- In how many runs each arm caught each reference.
SELECT arm, reference AS position, count(*) AS caught FROM caught GROUP BY arm, reference;
