//! Only what Picket saw happen may act.
