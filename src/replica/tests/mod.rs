mod editing;
mod erasure;
mod merge_table;
