"! The add-in ADDRESS_SEARCH: the duplicate check and the search that forgives slips.
"! This code has not run on an SAP system. Check its names against your release.
CLASS zcl_matcher_address_search DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_ex_address_search.

  PRIVATE SECTION.
    TYPES:
      BEGIN OF ty_filter,
        addr_type TYPE STANDARD TABLE OF string WITH EMPTY KEY,
        in_lfa1   TYPE string,
        in_kna1   TYPE string,
        in_but000 TYPE string,
      END OF ty_filter.
    TYPES ty_filters TYPE STANDARD TABLE OF ty_filter WITH EMPTY KEY.
    TYPES:
      BEGIN OF ty_request,
        mandt     TYPE mandt,
        threshold TYPE decfloat16,
        limit     TYPE i,
        filter    TYPE ty_filter,
        record    TYPE zcl_matcher_client=>ty_record,
      END OF ty_request.

    CONSTANTS most_hits TYPE i VALUE 50.
    CONSTANTS mode_change TYPE c LENGTH 1 VALUE 'U'.
    CONSTANTS mode_search TYPE c LENGTH 1 VALUE 'S'.
    CONSTANTS status_found TYPE c LENGTH 2 VALUE '01'.

    "! One for each kind of object. A kind without a flag means all objects, so that none is missed.
    METHODS filters_for
      IMPORTING appl_tables    TYPE string_table
                address_types  TYPE ty_filter
      RETURNING VALUE(filters) TYPE ty_filters.
ENDCLASS.

CLASS zcl_matcher_address_search IMPLEMENTATION.
  METHOD if_ex_address_search~address_search.
    DATA request TYPE ty_request.
    DATA address_types TYPE ty_filter.
    DATA appl_tables TYPE string_table.
    DATA hit TYPE adkey_indx.
    FIELD-SYMBOLS <value> TYPE any.

    CLEAR: ex_t_search_result, ex_number_of_hits, ex_search_status.
    " As a fraction, since the server would take a percentage of 1 for 100%. An initial one is left out.
    request = VALUE #( mandt = sy-mandt limit = most_hits threshold = im_threshold / 100 ).
    LOOP AT im_t_search_fields INTO DATA(search_field).
      ASSIGN COMPONENT search_field-fieldname OF STRUCTURE request-record-fields TO <value>.
      IF sy-subrc = 0.
        <value> = search_field-content.
      ENDIF.
    ENDLOOP.
    " With its key, the address that is being changed is not its own duplicate.
    IF im_search_mode = mode_change.
      request-record-addrnumber = im_current_address_key-addrnumber.
      request-record-persnumber = im_current_address_key-persnumber.
    ENDIF.

    IF im_search_in_type_1 = abap_true.
      APPEND `1` TO address_types-addr_type.
    ENDIF.
    IF im_search_in_type_2 = abap_true.
      APPEND `2` TO address_types-addr_type.
    ENDIF.
    IF im_search_in_type_3 = abap_true.
      APPEND `3` TO address_types-addr_type.
    ENDIF.
    LOOP AT im_t_object_types INTO DATA(object_type).
      APPEND object_type-appl_table TO appl_tables.
    ENDLOOP.

    DATA(op) = COND string( WHEN im_search_mode = mode_search THEN `search` ELSE `check` ).
    LOOP AT filters_for( appl_tables = appl_tables address_types = address_types ) INTO request-filter.
      DATA(reply) = zcl_matcher_client=>post( op = op request = request ).
      " A check that did not happen, or that stopped early, must never look like "no duplicates".
      IF reply-status IS INITIAL.
        RAISE communication_error.
      ELSEIF reply-status <> `ok` OR ( op = `check` AND reply-truncated = abap_true AND reply-matches IS INITIAL ).
        RAISE internal_error.
      ENDIF.
      LOOP AT reply-matches INTO DATA(match).
        hit = VALUE #( addrnumber = match-record-addrnumber
                       persnumber = match-record-persnumber
                       addr_type  = match-record-addr_type
                       date_from  = '00010101'
                       percentage = match-probability * 100 ).
        APPEND hit TO ex_t_search_result.
      ENDLOOP.
    ENDLOOP.

    SORT ex_t_search_result BY percentage DESCENDING addrnumber persnumber.
    DELETE ADJACENT DUPLICATES FROM ex_t_search_result COMPARING addrnumber persnumber.
    ex_number_of_hits = lines( ex_t_search_result ).
    IF ex_number_of_hits > 0.
      ex_search_status = status_found.
    ENDIF.
  ENDMETHOD.

  METHOD if_ex_address_search~read_index_field_list.
    ex_field_list = VALUE #( tablename = 'ADRC'
                             ( fieldname = 'STREET' )
                             ( fieldname = 'HOUSE_NUM1' )
                             ( fieldname = 'HOUSE_NUM2' )
                             ( fieldname = 'PO_BOX' )
                             ( fieldname = 'POST_CODE1' )
                             ( fieldname = 'POST_CODE2' )
                             ( fieldname = 'CITY1' )
                             ( fieldname = 'REGION' )
                             ( fieldname = 'COUNTRY' )
                             ( fieldname = 'TEL_NUMBER' ) ).
    IF im_current_address_type <> '2'.
      ex_field_list = VALUE #( BASE ex_field_list tablename = 'ADRC'
                               ( fieldname = 'NAME1' )
                               ( fieldname = 'NAME2' )
                               ( fieldname = 'NAME3' )
                               ( fieldname = 'NAME4' ) ).
    ENDIF.
    IF im_current_address_type <> '1'.
      ex_field_list = VALUE #( BASE ex_field_list tablename = 'ADRP'
                               ( fieldname = 'NAME_FIRST' )
                               ( fieldname = 'NAME_LAST' ) ).
    ENDIF.
  ENDMETHOD.

  METHOD if_ex_address_search~initialize.
    " The server keeps nothing from one call to the next.
    RETURN.
  ENDMETHOD.

  METHOD if_ex_address_search~is_complete.
    " The server itself says when the fields are too few.
    RETURN.
  ENDMETHOD.

  METHOD filters_for.
    FIELD-SYMBOLS <flag> TYPE any.

    LOOP AT appl_tables INTO DATA(appl_table).
      DATA(filter) = address_types.
      DATA(flag_name) = |IN_{ appl_table }|.
      ASSIGN COMPONENT flag_name OF STRUCTURE filter TO <flag>.
      IF sy-subrc <> 0.
        CLEAR filters.
        EXIT.
      ENDIF.
      <flag> = abap_true.
      APPEND filter TO filters.
    ENDLOOP.
    IF filters IS INITIAL.
      APPEND address_types TO filters.
    ENDIF.
  ENDMETHOD.
ENDCLASS.
