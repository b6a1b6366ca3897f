//! How a model is meant to be used, as the files of Sentence Transformers say it.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model_error;
use super::network::Output;
use crate::Result;

const POOLING_FILE: &str = "1_Pooling/config.json";
const PROMPTS_FILE: &str = "config_sentence_transformers.json";

/// The default holds for a model that says nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    pub(super) pooling: Pooling,
    pub(super) query_prefix: String,
    pub(super) passage_prefix: String,
}

/// How the tokens' vectors make up a text's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pooling {
    #[default]
    Mean,
    First,
    Last,
    Max,
}

impl Usage {
    pub(super) const FILES: [&str; 2] = [POOLING_FILE, PROMPTS_FILE];

    pub(super) fn read(folder: &Path) -> Result<Self> {
        let prompts = read_json(&folder.join(PROMPTS_FILE))?;
        let prefix = |names: &[&str]| {
            let names = names.iter().copied().chain(prompts["default_prompt_name"].as_str());
            let mut found = names.filter_map(|name| prompts["prompts"][name].as_str());
            found.find(|prompt| !prompt.is_empty()).unwrap_or_default().to_owned()
        };
        Ok(Self {
            pooling: Pooling::read(&folder.join(POOLING_FILE))?,
            query_prefix: prefix(&["query"]),
            passage_prefix: prefix(&["document", "passage", "corpus"]),
        })
    }
}

impl Pooling {
    fn read(path: &Path) -> Result<Self> {
        let config = read_json(path)?;
        // Older files have a switch for each mode, and newer ones name theirs.
        let switches =
            config.as_object().into_iter().flatten().filter(|(_, is_on)| **is_on == true);
        let named = &config["pooling_mode"];
        let named = named.as_array().into_iter().flatten().chain([named]).filter_map(Value::as_str);
        let modes =
            switches.filter_map(|(name, _)| name.strip_prefix("pooling_mode_")).chain(named);
        match Vec::from_iter(modes)[..] {
            // Dividing by the root of the length changes no direction.
            [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            ["lasttoken"] => Ok(Self::Last),
            ["max" | "max_tokens"] => Ok(Self::Max),
            ref modes => {
                let problem = format!("pooling by {} is not supported", modes.join(" and "));
                Err(model_error(&path.display().to_string(), problem))
            }
        }
    }

    /// At any length.
    pub(super) fn apply(self, output: &Output) -> Vec<f32> {
        let combine = |pooled: f32, next: f32| match self {
            Self::Mean => pooled + next,
            Self::First => pooled,
            Self::Last => next,
            Self::Max => pooled.max(next),
        };
        let mut tokens = output.values.chunks_exact(output.width);
        let mut pooled = tokens.next().unwrap_or_default().to_vec();
        for token in tokens {
            pooled.iter_mut().zip(token).for_each(|(part, &next)| *part = combine(*part, next));
        }
        pooled
    }
}

/// A file that is missing says nothing.
fn read_json(path: &Path) -> Result<Value> {
    let failed = |reason: String| model_error(&path.display().to_string(), reason);
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        bytes => bytes.map_err(|error| failed(error.to_string()))?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).map_err(|error| failed(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(pooling: &str, prompts: &str) -> Result<Usage> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
        for (name, text) in Usage::FILES.into_iter().zip([pooling, prompts]) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Usage::read(folder.path())
    }

    #[test]
    fn pooling_is_read_in_both_spellings_and_never_guessed() {
        let tokens = Output { values: vec![1.0, 5.0, 4.0, 0.0, 2.0, 2.0], width: 2 };
        for (config, pooled) in [
            (r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#, [1.0, 5.0]),
            ("\u{feff}{\"pooling_mode\": \"lasttoken\", \"include_prompt\": true}", [2.0, 2.0]),
            (r#"{"pooling_mode": ["max"]}"#, [4.0, 5.0]),
            ("{}", [7.0, 7.0]),
        ] {
            assert_eq!(usage(config, "{}").unwrap().pooling.apply(&tokens), pooled, "{config}");
        }
        let error = usage(r#"{"pooling_mode": "weightedmean"}"#, "{}").unwrap_err();
        assert!(error.to_string().contains("weightedmean is not supported"), "{error}");
    }

    #[test]
    fn prefixes_are_the_prompts_for_queries_and_documents() {
        let prompts = r#"{"prompts": {"query": "q: ", "document": "", "passage": "p: "}}"#;
        let usage = usage("{}", prompts).unwrap();
        assert_eq!((&*usage.query_prefix, &*usage.passage_prefix), ("q: ", "p: "));
    }
}
