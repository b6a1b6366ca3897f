-- Null where a memory is shown just as its records have it, and they say nothing more.
ALTER TABLE memories ADD COLUMN own TEXT;
-- A summary is filed under the memories that it was written from, beside those that it quotes.
INSERT INTO labels SELECT 11, value, memory FROM labels WHERE label = 7;
