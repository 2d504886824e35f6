-- Nobody has any privilege but those that the grants.sql files give after this one.

DROP PROCEDURE wallet_internal.describe, wallet_internal.describe_like;

-- Start from nothing, whatever default privileges this database has.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT 'PUBLIC'
        UNION
        SELECT acl.grantee::regrole::text FROM pg_default_acl, aclexplode(defaclacl) acl
        WHERE acl.grantee <> 0 AND acl.grantee <> defaclrole AND pg_get_userbyid(acl.grantee) <> current_user
    LOOP
        EXECUTE format($revoke$
            REVOKE ALL ON SCHEMA %1$s FROM %2$s;
            REVOKE ALL ON ALL TABLES IN SCHEMA %1$s FROM %2$s;
            REVOKE ALL ON ALL SEQUENCES IN SCHEMA %1$s FROM %2$s;
            REVOKE ALL ON ALL ROUTINES IN SCHEMA %1$s FROM %2$s;
        $revoke$, 'wallet, wallet_internal, wallet_cdc, wallet_api', grantee);
    END LOOP;
END
$$;
