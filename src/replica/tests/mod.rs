mod editing;
mod erasure;
mod integrity;
mod merge_table;
mod sharing;
