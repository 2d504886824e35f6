// The types of wallet_api, for postgrest-js. tests/http/openapi.rs generates this file from the schema.

export type Database = {
  wallet_api: {
    Tables: Record<never, never>
    Views: {
      /** The agency's own accruals, with its share and its agent's. Needs wallet.team.view and a company. */
      agency_accruals: {
        Row: {
          accrual_id: string
          kind: string
          deal_id: string | null
          receipt_id: string | null
          reference: string | null
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string
          version: number | null
          booked_at: string | null
          credited: string
          paid: string
          outstanding: string
          account_id: string
          transaction_id: string
          display_name: string | null
          agent_user_id: string | null
        }
        Relationships: []
      }
      /** The AgentCommission balances of the agency's current agents. Needs wallet.team.view and a company. */
      agency_agent_balances: {
        Row: {
          user_id: string
          display_name: string | null
          account_id: string
          balance: string
        }
        Relationships: []
      }
      /** Totals of the agency's own accruals, per agent and month. Needs wallet.team.view and a company. */
      agency_earnings: {
        Row: {
          user_id: string
          display_name: string | null
          month: string
          earned: string
          adjusted: string
          agency_earned: string
          agency_adjusted: string
        }
        Relationships: []
      }
      /** The entries on the agency's own account. Needs wallet.team.view and a company. */
      agency_transactions: {
        Row: {
          account_id: string
          account_version: number
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          transaction_id: string
          operation_kind: "CommissionCredit" | "Adjustment" | "ReferralCredit" | "Correction" | "PayoutDebit" | "OpeningBalance"
          direction: "Debit" | "Credit"
          amount: string
          balance_after: string
          created_at: string
          occurred_at: string
          comment: string | null
          accrual_id: string | null
          deal_id: string | null
          payout_order_id: string | null
          adjustment_kind: string | null
          display_name: string | null
          agent_user_id: string | null
          agent_name: string | null
          note: string | null
          reference: string | null
          restated_kind: string | null
        }
        Relationships: []
      }
      /** The account of the caller's agency. Needs wallet.team.view and a company. */
      agency_wallet: {
        Row: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          balance: string
          account_version: number
          updated_at: string | null
          display_name: string | null
          team_balance: string
        }
        Relationships: []
      }
      /** The caller's accruals: credited, paid and outstanding. Needs wallet.balance.view-own. */
      my_accruals: {
        Row: {
          accrual_id: string
          kind: string
          deal_id: string | null
          receipt_id: string | null
          reference: string | null
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string
          version: number | null
          booked_at: string | null
          credited: string
          paid: string
          outstanding: string
          account_id: string
          transaction_id: string
        }
        Relationships: []
      }
      /** The caller's totals, per account and month with an entry. Needs wallet.balance.view-own. */
      my_earnings: {
        Row: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          month: string
          earned: string
          adjusted: string
          paid: string
          brought_in: string
        }
        Relationships: []
      }
      /** The entries on the caller's accounts. Needs wallet.balance.view-own. */
      my_transactions: {
        Row: {
          account_id: string
          account_version: number
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          transaction_id: string
          operation_kind: "CommissionCredit" | "Adjustment" | "ReferralCredit" | "Correction" | "PayoutDebit" | "OpeningBalance"
          direction: "Debit" | "Credit"
          amount: string
          balance_after: string
          created_at: string
          occurred_at: string
          comment: string | null
          accrual_id: string | null
          deal_id: string | null
          payout_order_id: string | null
          adjustment_kind: string | null
          display_name: string | null
          note: string | null
          reference: string | null
          restated_kind: string | null
        }
        Relationships: []
      }
      /** The caller's two balances. Needs wallet.balance.view-own. */
      my_wallet: {
        Row: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          balance: string
          account_version: number
          updated_at: string | null
          display_name: string | null
        }
        Relationships: []
      }
      /** Every account. Needs wallet.accounts.view-all. */
      platform_accounts: {
        Row: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_user_id: string | null
          holder_company_id: string | null
          display_name: string | null
          balance: string
          account_version: number
          created_at: string
          updated_at: string | null
        }
        Relationships: []
      }
      /** Every accrual, per holder: credited, paid and outstanding. Needs wallet.accounts.view-all. */
      platform_accruals: {
        Row: {
          accrual_id: string
          kind: string
          deal_id: string | null
          receipt_id: string | null
          reference: string | null
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string
          version: number | null
          booked_at: string | null
          credited: string
          paid: string
          outstanding: string
          account_id: string
          transaction_id: string
          display_name: string | null
        }
        Relationships: []
      }
      /** What posted, but looks wrong. Needs wallet.accounts.view-all. */
      platform_anomalies: {
        Row: {
          id: string
          kind: string
          source_id: string | null
          holder_id: string | null
          display_name: string | null
          amount: string
          detail: string | null
        }
        Relationships: []
      }
      /** Events that could not post. Needs wallet.operations.manage. */
      platform_dead_letters: {
        Row: {
          id: number
          state: string
          error_code: string
          detail: string
          topic: string | null
          payload: string
          amended_payload: string | null
          created_at: string
          event_time: string | null
          closed_at: string | null
          resolved_by: string | null
          dismissed_by: string | null
          dismiss_reason: string | null
          kafka_partition: number | null
          kafka_offset: number | null
          message_id: string | null
          holder_ids: string[]
        }
        Relationships: []
      }
      /** One row per health check. Needs wallet.operations.manage. */
      platform_health: {
        Row: {
          check_name: string
          status: string
          detail: string | null
          remedy: string | null
        }
        Relationships: []
      }
      /** Every entry. Needs wallet.accounts.view-all. */
      platform_ledger: {
        Row: {
          account_id: string
          account_version: number
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          seq: number
          transaction_id: string
          operation_kind: "CommissionCredit" | "Adjustment" | "ReferralCredit" | "Correction" | "PayoutDebit" | "OpeningBalance"
          direction: "Debit" | "Credit"
          amount: string
          balance_after: string
          created_at: string
          occurred_at: string
          comment: string | null
          source_id: string | null
          accrual_id: string | null
          deal_id: string | null
          payout_order_id: string | null
          actor_user_id: string | null
          holder_id: string | null
          display_name: string | null
          adjustment_kind: string | null
          idempotency_key: string | null
          dead_letter_id: number | null
          reverses_id: string | null
          approver_user_id: string | null
          receipt_id: string | null
          agency_id: string | null
          message_id: string | null
          reference: string | null
          note: string | null
          restated_kind: string | null
          restated_id: string | null
        }
        Relationships: []
      }
      /** What operators have done. Needs wallet.operations.manage. */
      platform_operator_log: {
        Row: {
          id: number
          at: string
          login: string
          actor_user_id: string | null
          actor_name: string | null
          action: string
          subject: string
          reason: string | null
        }
        Relationships: []
      }
      /** What waits for a second administrator. Needs wallet.accounts.adjust. */
      platform_pending_adjustments: {
        Row: {
          idempotency_key: string
          action: string
          account_id: string
          display_name: string | null
          amount: string
          dead_letter_id: number | null
          reason: string | null
          actor_user_id: string | null
          actor_name: string | null
          login: string
          requested_at: string
          payload: string | null
        }
        Relationships: []
      }
      /** The closed periods. Needs wallet.accounts.view-all. */
      platform_periods: {
        Row: {
          starts: string | null
          until: string
          closed_at: string | null
          closed_by: string | null
          actor_user_id: string | null
          reason: string | null
          seq: number
          hash: string | null
          open_letters: number | null
          debit: string
          credit: string
          owed: string
          dismissed_credits: string | null
          dismissed_debits: string | null
        }
        Relationships: []
      }
      /** Every short account of every dead letter that waits for funds. Needs wallet.operations.manage. */
      platform_shortfalls: {
        Row: {
          dead_letter_id: number
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string | null
          display_name: string | null
          needed: string
          balance: string
          short_by: string
          waiting_since: string
        }
        Relationships: []
      }
      /** What the platform owes, has earned and has paid. Needs wallet.accounts.view-all. */
      platform_summary: {
        Row: {
          line: string
          amount: string
          meaning: string
        }
        Relationships: []
      }
    }
    Functions: {
      /** Restates the sources of a conflicting event to its content. Needs wallet.accounts.adjust. */
      accept_dead_letter: {
        Args: {
          id: number
          note?: string
          reason: string
          dry_run?: boolean
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Ends an anomaly that needs no correction. Needs wallet.operations.manage. */
      acknowledge_anomaly: {
        Args: {
          id: string
          reason: string
        }
        Returns: null
      }
      /** What is owed per holder and accrual, with its age. Needs wallet.accounts.view-all. */
      ageing: {
        Args: {
          page?: number
          holder?: string
          moment?: string
          period?: string
          page_size?: number
          time_zone?: string
        }
        Returns: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string | null
          holder_name: string | null
          accrual_id: string | null
          deal_id: string | null
          since: string | null
          age_days: number | null
          owed: string
        }[]
      }
      /** Posts a corrected payload under the event's own key. Needs wallet.operations.manage. */
      amend_dead_letter: {
        Args: {
          id: number
          reason: string
          payload: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Posts a pending adjustment, unless the caller is its author or holder. Needs wallet.accounts.adjust. */
      approve_adjustment: {
        Args: {
          reason?: string
          idempotency_key: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** What the wallet reads in the caller's token. Needs no permission. */
      caller: {
        Args: Record<string, never>
        Returns: {
          user_id: string | null
          company_id: string | null
          permissions: string[]
        }
      }
      /** Closes all booked time up to the end of period (2026-03), or before until, for good. Needs wallet.operations.manage. */
      close_period: {
        Args: {
          until?: string
          period?: string
          reason?: string
          time_zone?: string
          despite_letters?: boolean
        }
        Returns: {
          starts: string | null
          until: string
          closed_at: string | null
          closed_by: string | null
          actor_user_id: string | null
          reason: string | null
          seq: number
          hash: string | null
          open_letters: number | null
          debit: string
          credit: string
          owed: string
          dismissed_credits: string | null
          dismissed_debits: string | null
        }[]
      }
      /** Writes off what a waiting dead letter lacks, and posts it. Needs wallet.accounts.adjust. */
      cover_shortfall: {
        Args: {
          id: number
          note?: string
          reason: string
          occurred_at?: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Corrects a holder's balance. Needs wallet.accounts.adjust. */
      create_adjustment: {
        Args: {
          note?: string
          amount: string
          reason: string
          holder_id?: string
          account_id?: string
          occurred_at?: string
          account_kind?: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          settles_letter?: number
          despite_letters?: boolean
          idempotency_key: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Closes an open dead letter without posting it. Needs wallet.operations.manage. */
      dismiss_dead_letter: {
        Args: {
          id: number
          reason: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Closes open dead letters without posting them: all, or none. Needs wallet.operations.manage. */
      dismiss_dead_letters: {
        Args: {
          ids: number[]
          reason: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** The file of general_ledger_xlsx inside JSON, for postgrest-js. Needs wallet.accounts.view-all. */
      general_ledger_file: {
        Args: {
          period?: string
          date_to?: string
          language?: string
          date_from?: string
          time_zone?: string
        }
        Returns: {
          filename: string
          content_type: string
          base64: string
        }
      }
      /** Posts the items of a waiting payout order that have funds. Needs wallet.operations.manage. */
      post_dead_letter_partly: {
        Args: {
          id: number
          reason: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Closes a pending adjustment without posting it. Needs wallet.accounts.adjust. */
      reject_adjustment: {
        Args: {
          reason?: string
          idempotency_key: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Sets the shares of a Commission, a Referral or a Payout. Needs wallet.accounts.adjust. */
      restate_source: {
        Args: {
          kind: string
          note?: string
          reason: string
          shares: unknown
          dry_run?: boolean
          source_id: string
          occurred_at?: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** Tries all open dead letters again, or the given ones even if dismissed. Needs wallet.operations.manage. */
      retry_dead_letters: {
        Args: {
          ids?: number[]
          reason?: string
        }
        Returns: {
          id: number
          state: string
          error_code: string | null
          detail: string | null
        }[]
      }
      /** Undoes a manual adjustment or a write-off, once. Needs wallet.accounts.adjust. */
      reverse_adjustment: {
        Args: {
          note?: string
          reason: string
          occurred_at?: string
          transaction_id: string
        }
        Returns: {
          status: "posted" | "duplicate" | "ignored" | "pending" | "rejected" | "postable" | "dismissed"
          entries?: unknown[]
          idempotency_key?: string
          released_letters: number[]
          transaction_ids: string[]
        }
      }
      /** The newest entries of the holders with a name, or of one holder. Needs wallet.accounts.view-all. */
      search_ledger: {
        Args: {
          name?: string
          before?: string
          holder?: string
          page_size?: number
        }
        Returns: {
          account_id: string
          account_version: number
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          seq: number
          transaction_id: string
          operation_kind: "CommissionCredit" | "Adjustment" | "ReferralCredit" | "Correction" | "PayoutDebit" | "OpeningBalance"
          direction: "Debit" | "Credit"
          amount: string
          balance_after: string
          created_at: string
          occurred_at: string
          comment: string | null
          source_id: string | null
          accrual_id: string | null
          deal_id: string | null
          payout_order_id: string | null
          actor_user_id: string | null
          holder_id: string | null
          display_name: string | null
          adjustment_kind: string | null
          idempotency_key: string | null
          dead_letter_id: number | null
          reverses_id: string | null
          approver_user_id: string | null
          receipt_id: string | null
          agency_id: string | null
          message_id: string | null
          reference: string | null
          note: string | null
          restated_kind: string | null
          restated_id: string | null
        }[]
      }
      /** Names an agency in lists and workbooks. A null name removes it. Needs wallet.operations.manage. */
      set_agency_name: {
        Args: {
          name: string
          agency_id: string
        }
        Returns: null
      }
      /** The file of statement_xlsx inside JSON, for postgrest-js. Needs a permission that shows the account. */
      statement_file: {
        Args: {
          basis?: string
          date_to: string
          language?: string
          date_from: string
          time_zone?: string
          account_id: string
        }
        Returns: {
          filename: string
          content_type: string
          base64: string
        }
      }
      /** The trial balance, as rows. Needs wallet.accounts.view-all. */
      trial_balance: {
        Args: {
          basis?: string
          period?: string
          date_to?: string
          date_from?: string
          time_zone?: string
        }
        Returns: {
          account_id: string
          account_kind: "AgentCommission" | "ReferralCommission" | "AgencyCommission" | "PlatformSettlement" | "PlatformRevenue"
          holder_id: string | null
          holder_name: string | null
          opening: string
          debit: string
          credit: string
          closing: string
        }[]
      }
      /** The file of trial_balance_xlsx inside JSON, for postgrest-js. Needs wallet.accounts.view-all. */
      trial_balance_file: {
        Args: {
          basis?: string
          period?: string
          date_to?: string
          language?: string
          date_from?: string
          time_zone?: string
        }
        Returns: {
          filename: string
          content_type: string
          base64: string
        }
      }
    }
  }
}
