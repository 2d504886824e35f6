-- The date grammar of core/src/model/date.rs, whatever DateStyle is. An error names the argument as field.

CREATE OR REPLACE FUNCTION wallet_internal.parse_date(field text, value text) RETURNS date
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'parse_date_wrapper';
