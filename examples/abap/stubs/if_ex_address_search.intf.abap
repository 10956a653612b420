"! For abaplint only: what the class assumes of SAP's interface. Do not import it.
INTERFACE if_ex_address_search PUBLIC.
  TYPES: BEGIN OF ty_search_field,
           fieldname TYPE c LENGTH 30,
           content   TYPE c LENGTH 255,
         END OF ty_search_field,
         BEGIN OF ty_object_type,
           appl_table TYPE c LENGTH 30,
           main_obj   TYPE abap_bool,
         END OF ty_object_type,
         BEGIN OF ty_index_field,
           tablename TYPE c LENGTH 30,
           fieldname TYPE c LENGTH 30,
         END OF ty_index_field,
         ty_search_fields TYPE STANDARD TABLE OF ty_search_field WITH DEFAULT KEY,
         ty_object_types  TYPE STANDARD TABLE OF ty_object_type WITH DEFAULT KEY,
         ty_index_fields  TYPE STANDARD TABLE OF ty_index_field WITH DEFAULT KEY,
         ty_hits          TYPE STANDARD TABLE OF adkey_indx WITH DEFAULT KEY.

  METHODS address_search
    IMPORTING  im_t_search_fields      TYPE ty_search_fields
               im_t_object_types       TYPE ty_object_types
               im_search_mode          TYPE c
               im_current_address_key  TYPE adkey_indx
               im_current_address_type TYPE c
               im_search_in_type_1     TYPE abap_bool
               im_search_in_type_2     TYPE abap_bool
               im_search_in_type_3     TYPE abap_bool
               im_threshold            TYPE ad_threshd
               im_dialog_allowed       TYPE abap_bool
    EXPORTING  ex_t_search_result      TYPE ty_hits
               ex_number_of_hits       TYPE i
               ex_search_status        TYPE c
    EXCEPTIONS communication_error
               internal_error.
  METHODS read_index_field_list
    IMPORTING im_current_address_type TYPE c
    EXPORTING ex_field_list           TYPE ty_index_fields.
  METHODS initialize.
  METHODS is_complete.
ENDINTERFACE.
