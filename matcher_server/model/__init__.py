"""The words that every layer and every user exit shares."""
