-- Each rater's first, independent answers about a concern. Only a supported one has a category and a severity.
-- A rater who labelled two joined wordings differently backs neither label.
CREATE TEMP TABLE first_labels AS
WITH given AS (
    SELECT 'verdict' AS question, concern, rater, verdict AS label FROM first_ratings
    UNION ALL
    SELECT 'category', concern, rater, category FROM first_ratings WHERE supports
    UNION ALL
    SELECT 'severity', concern, rater, severity FROM first_ratings WHERE supports
)
SELECT question, concern, rater, min(label)::INTEGER AS label
FROM given
WHERE label IS NOT NULL
GROUP BY ALL
HAVING min(label) = max(label);

-- Every pair of raters is a question too: the two verdicts on each concern that both rated.
CREATE TEMP TABLE labels AS
SELECT question, concern AS unit, label FROM first_labels
UNION ALL
SELECT one.rater || ' ' || other.rater, concern, unnest([one.label, other.label])
FROM first_labels AS one
JOIN first_labels AS other USING (question, concern)
WHERE question = 'verdict' AND one.rater < other.rater;

-- name: verdicts
SELECT rater, concern, label FROM first_labels WHERE question = 'verdict';
