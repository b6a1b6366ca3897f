-- Null where a memory is shown just as its records have it, and they say nothing more.
ALTER TABLE memories ADD COLUMN own TEXT;
