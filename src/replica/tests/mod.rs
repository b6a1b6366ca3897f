mod editing;
mod erasure;
mod integrity;
mod merge_table;
mod review;
mod sharing;
