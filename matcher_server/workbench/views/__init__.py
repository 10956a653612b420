"""What each view of the page asks for and does: functions of the session, with JSON as their answer."""
