//! Picket agrees with how FXServer and txAdmin really answer.
