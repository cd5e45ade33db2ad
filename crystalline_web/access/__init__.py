"""Who reads what: the rule, the snapshot it judges, the caller, and every change to them."""
