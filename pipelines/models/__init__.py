"""The models: `registry` names them, each fits a `model.Model`, and `recommender` ranks with any of those."""
