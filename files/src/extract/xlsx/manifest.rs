//! The workbook part: its sheets, its settings, and where the other parts are.

use super::archive::Archive;
use super::error::describe_unreadable;
use super::xml::Node;
use crate::extract::location::format_extract_error;
use crate::limits::{MAX_RELATIONSHIPS, MAX_SHEETS, check_count};

pub struct SheetInfo {
    /// Counts from 1, chart sheets included.
    pub number: u32,
    pub name: String,
    pub is_hidden: bool,
    pub part_name: String,
}

/// Which stored results of formulas can be trusted.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum FormulaResults {
    #[default]
    Calculated,
    /// A library wrote the file, and stored zero wherever it was given no result.
    ZeroIsPlaceholder,
    /// It was saved without a recalculation.
    Stale,
}

#[derive(Default)]
pub struct Manifest {
    pub sheets: Vec<SheetInfo>,
    pub shared_strings_part_name: String,
    pub styles_part_name: String,
    pub has_1904_epoch: bool,
    pub formula_results: FormulaResults,
}

struct Relationship {
    id: String,
    /// The last segment of its URI, such as `worksheet`.
    type_name: String,
    part_name: String,
}

/// The relationships of the part `file_name` in `directory`. Both are empty for those of the package.
fn read_relationships(archive: &mut Archive, directory: &str, file_name: &str) -> Result<Vec<Relationship>, String> {
    let mut relationships = Vec::new();
    let Some(part) = archive.find_part(&format!("{directory}/_rels/{file_name}.rels"))? else {
        return Ok(relationships);
    };
    part.walk(|path, node| {
        if let ("/Relationships/Relationship", Node::Start(element)) = (path, node) {
            check_count(relationships.len() + 1, MAX_RELATIONSHIPS, "relationships").map_err(format_extract_error)?;
            let target = element.get_text("Target")?;
            relationships.push(Relationship {
                id: element.get_text("Id")?.into_owned(),
                type_name: element.get_text("Type")?.rsplit('/').next().unwrap_or_default().to_owned(),
                part_name: if target.starts_with('/') { target.into_owned() } else { format!("{directory}/{target}") },
            });
        }
        Ok(())
    })?;
    Ok(relationships)
}

fn find_part_name(relationships: &[Relationship], type_name: &str, default: &str) -> String {
    let found = relationships.iter().find(|relationship| relationship.type_name == type_name);
    found.map_or(default, |relationship| &relationship.part_name).to_owned()
}

pub fn read_manifest(archive: &mut Archive) -> Result<Manifest, String> {
    let part_name = find_part_name(&read_relationships(archive, "", "")?, "officeDocument", "xl/workbook.xml");
    if part_name.ends_with(".bin") {
        return Err(describe_unreadable("it is a binary workbook (.xlsb); save it as XLSX"));
    }
    let (directory, file_name) = part_name.rsplit_once('/').unwrap_or(("", &part_name));
    let relationships = read_relationships(archive, directory, file_name)?;
    let mut manifest = Manifest {
        shared_strings_part_name: find_part_name(&relationships, "sharedStrings", "xl/sharedStrings.xml"),
        styles_part_name: find_part_name(&relationships, "styles", "xl/styles.xml"),
        ..Manifest::default()
    };
    let mut sheet_count = 0;
    archive.get_part(&part_name)?.walk(|path, node| {
        let Node::Start(element) = node else { return Ok(()) };
        match path {
            "/workbook/workbookPr" => manifest.has_1904_epoch |= element.get_flag("date1904")? == Some(true),
            "/workbook/calcPr" => {
                let is_manual = element.get_text("calcMode")? == "manual";
                if element.get_flag("calcCompleted")? == Some(false)
                    || (is_manual && element.get_flag("calcOnSave")? == Some(false))
                {
                    manifest.formula_results = FormulaResults::Stale;
                } else if element.get_flag("fullCalcOnLoad")? == Some(true) {
                    manifest.formula_results = FormulaResults::ZeroIsPlaceholder;
                }
            }
            "/workbook/sheets/sheet" => {
                sheet_count += 1;
                check_count(sheet_count as usize, MAX_SHEETS, "sheets").map_err(format_extract_error)?;
                let (name, id) = (element.get_text("name")?.replace(char::is_control, " "), element.get_text("id")?);
                let relationship = relationships.iter().find(|relationship| relationship.id == id);
                let Relationship { type_name, part_name, .. } =
                    relationship.ok_or_else(|| describe_unreadable(format_args!("sheet \"{name}\" has no part")))?;
                if type_name != "chartsheet" {
                    let is_hidden = !matches!(&*element.get_text("state")?, "" | "visible");
                    manifest.sheets.push(SheetInfo {
                        number: sheet_count,
                        name,
                        is_hidden,
                        part_name: part_name.clone(),
                    });
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    if sheet_count == 0 { Err(describe_unreadable("it has no sheets")) } else { Ok(manifest) }
}
