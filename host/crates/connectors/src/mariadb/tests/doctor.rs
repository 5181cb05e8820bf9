use super::*;
use crate::Grade;

/// The messages and hints of one grade.
async fn found(config: config::MariaDb, grade: Grade) -> String {
    let checks = MariaDb::new(config, None).checkup().await;
    assert!(!format!("{checks:?}").contains("-secret-"), "{checks:?}");
    let checks = checks.into_iter().filter(|check| check.grade == grade);
    checks
        .map(|check| format!("{} ({})\n", check.message, check.hint.unwrap_or_default()))
        .collect()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text:?}");
}

#[tokio::test]
async fn each_failed_login_says_how_to_mend_it() {
    let mut server = Server::start();
    let good = settings(&server);
    let failed = async |change: fn(&mut config::MariaDb)| {
        let mut config = good.clone();
        change(&mut config);
        found(config, Grade::Failed).await
    };
    assert_says(
        &failed(|config| config.read.password = "no-secret-1".into()).await,
        "user and password",
    );
    assert_says(&failed(|config| config.write = Some(account("nobody", "x"))).await, "as nobody");
    assert_says(&failed(|config| config.database = Some("gaem".into())).await, "database's name");
    assert_says(&failed(|config| config.tls = true).await, "`ssl_cert`");
    assert_says(
        &failed(|config| {
            config.tls = true;
            config.tls_ca = Some("".into());
        })
        .await,
        "PEM file",
    );
    assert_eq!(failed(|_| ()).await, "");

    server.sql(&format!(
        "INSTALL SONAME 'auth_ed25519';
         ALTER USER {READ_USER}@'127.0.0.1' IDENTIFIED VIA ed25519 USING PASSWORD('{READ_PASSWORD}');
         GRANT SELECT ON *.* TO {READ_USER}@'127.0.0.1';"
    ));
    assert_eq!(failed(|_| ()).await, "");
    assert_says(&failed(|config| config.database = Some("gaem".into())).await, "SHOW DATABASES");
    server.sql(&format!(
        "DROP USER {READ_USER}@'127.0.0.1', {WRITE_USER}@'127.0.0.1'; FLUSH PRIVILEGES"
    ));
    assert_says(&failed(|_| ()).await, "CREATE USER for the host");
    server.stop();
    assert_says(&failed(|_| ()).await, "MariaDB is running");
}

#[tokio::test]
async fn every_grant_beyond_reading_is_named() {
    let server = Server::start();
    let good = settings(&server);
    assert_eq!(found(good.clone(), Grade::Warning).await, "");
    assert_says(&found(good.clone(), Grade::Ok).await, "can only read");
    let shared = config::MariaDb { write: Some(good.read.clone()), ..good.clone() };
    assert_says(&found(shared, Grade::Warning).await, "same account");

    let reader = format!("{READ_USER}@'127.0.0.1'");
    server.sql(&format!(
        "{PLAYERS} CREATE PROCEDURE pay() DO 1; SET GLOBAL sql_mode = 'ANSI_QUOTES';
         REVOKE PROCESS ON *.* FROM {reader};
         GRANT FILE, BINLOG MONITOR ON *.* TO {reader};
         GRANT INSERT ON game.* TO {reader};
         GRANT SELECT (id), UPDATE (cash) ON players TO {reader} WITH GRANT OPTION;
         GRANT EXECUTE ON PROCEDURE pay TO {reader};
         CREATE ROLE idle, nested, common;
         GRANT nested TO idle; GRANT idle TO {reader} WITH ADMIN OPTION; GRANT common TO PUBLIC;
         GRANT DROP ON game.* TO nested;
         GRANT ALTER ON game.* TO common;
         GRANT DELETE ON players TO PUBLIC;"
    ));
    let warnings = found(good, Grade::Warning).await;
    for words in [
        "FILE on *.*",
        "INSERT on `game`.*",
        "UPDATE (`cash`), GRANT OPTION on `game`.`players`",
        "EXECUTE on PROCEDURE `game`.`pay`",
        "ADMIN OPTION on the role `idle`",
        "DROP on `game`.* to `nested`",
        "ALTER on `game`.* to `common`",
        "DELETE on `game`.`players` to PUBLIC",
        "lacks PROCESS",
    ] {
        assert_says(&warnings, words);
    }
    let hash = server.sql(&format!("SELECT PASSWORD('{READ_PASSWORD}')"));
    assert!(!warnings.contains(&hash) && !warnings.contains("MONITOR"), "{warnings}");
}
