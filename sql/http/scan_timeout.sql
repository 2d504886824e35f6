-- The timeout of a list whose filter or order no index serves. statement_timeout would end it with a 500 that names
-- no remedy, so these lists check the time on each row that they scan, and fail first.

-- A sixth of statement_timeout from the start of the statement. Null if there is no timeout.
CREATE OR REPLACE FUNCTION wallet_internal.get_scan_deadline() RETURNS timestamptz STABLE PARALLEL SAFE
RETURN statement_timestamp() + nullif(current_setting('statement_timeout')::interval, '0') / 6;

-- Returns true, or raises WALLET_SCAN_TIMEOUT with the hint. scanned_column ties the call to the scan of one relation.
-- The low cost puts it before the caller's filters, and IS NOT NULL around it keeps the estimates as they are.
CREATE OR REPLACE FUNCTION wallet_internal.check_scan_deadline(
    deadline timestamptz, hint text, scanned_column anyelement)
RETURNS boolean STABLE PARALLEL SAFE COST 0.1 LANGUAGE c AS 'MODULE_PATHNAME', 'check_scan_deadline_wrapper';
