-- The table that Krippendorff's alpha is computed from: how many raters gave each label to each unit.
-- A unit with one label says nothing about agreement.
CREATE TEMP TABLE label_counts AS
SELECT question, unit, label, count(*) AS given, sum(count(*)) OVER (PARTITION BY question, unit)::BIGINT AS raters
FROM labels
GROUP BY question, unit, label
QUALIFY raters >= 2;

-- name: by_question
WITH
    by_label AS (
        SELECT
            question,
            sum(given * (given - 1) / (raters * (raters - 1))) AS agreeing,
            sum(given / raters) AS units
        FROM label_counts
        GROUP BY question, label
    ),
    shares AS (SELECT *, units / sum(units) OVER (PARTITION BY question) AS share FROM by_label),
    counts AS (
        SELECT question, list(unit) AS units, list(label) AS labels, list(given) AS given
        FROM label_counts
        GROUP BY question
    ),
    -- Observed agreement is the share of a unit's pairs of labels that agree, averaged over the units.
    agreement AS (
        SELECT question, sum(agreeing) / round(sum(units)) AS observed, sum(share * (1 - share)) AS spread
        FROM shares
        GROUP BY question
    )
SELECT
    counts.*,
    least(observed, 1) AS observed,
    -- Gwet's AC1 allows for the agreement that chance would bring.
    spread / (choices - 1) AS by_chance,
    (least(observed, 1) - by_chance) / (1 - by_chance) AS ac1
FROM agreement
JOIN counts USING (question)
JOIN questions USING (question);
