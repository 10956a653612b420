"""The compiled rules and the cleaning, which live requests and batch runs share."""
