-- One function for each event. Streams go through the inbox.

CREATE OR REPLACE FUNCTION wallet.post_commission_credit(event jsonb) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'post_commission_credit_wrapper';
COMMENT ON FUNCTION wallet.post_commission_credit IS
    'Posts a commission-money-received event: credits the agent, the agency and revenue. '
    'Returns {status, transaction_ids}, or raises WALLET_...';

CREATE OR REPLACE FUNCTION wallet.post_distribution_adjustment(event jsonb) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'post_distribution_adjustment_wrapper';
COMMENT ON FUNCTION wallet.post_distribution_adjustment IS
    'Posts a commission-distribution-adjusted event: moves the difference between agent and agency. '
    'Returns {status, transaction_ids}, or raises WALLET_...';

CREATE OR REPLACE FUNCTION wallet.post_referral_accrual(event jsonb) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'post_referral_accrual_wrapper';
COMMENT ON FUNCTION wallet.post_referral_accrual IS
    'Posts a referral-accruals event: Approved credits the partner, and Cancelled takes that credit back. '
    'Returns {status, transaction_ids}, or raises WALLET_...';

CREATE OR REPLACE FUNCTION wallet.post_payout_order(event jsonb) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'post_payout_order_wrapper';
COMMENT ON FUNCTION wallet.post_payout_order IS
    'Posts a payout-order-status-changed event: Paid debits every item, or none. '
    'Returns {status, transaction_ids}, or raises WALLET_...';
