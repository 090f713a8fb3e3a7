load_from:
  - python_module:
      module_name: cgassets.defs.definitions
      location_name: cgassets
