"""The steward's workbench: a page on which one file is searched, reviewed, cleaned up and downloaded."""
