"! Calls matcher-server through the HTTP destination MATCHER.
"! This code has not run on an SAP system. Check its names against your release.
CLASS zcl_matcher_client DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES:
      "! What is matched, under the names that SAP and the shipped rules share.
      BEGIN OF ty_fields,
        name1      TYPE string,
        name2      TYPE string,
        name3      TYPE string,
        name4      TYPE string,
        name_first TYPE string,
        name_last  TYPE string,
        street     TYPE string,
        house_num1 TYPE string,
        house_num2 TYPE string,
        po_box     TYPE string,
        post_code1 TYPE string,
        post_code2 TYPE string,
        city1      TYPE string,
        region     TYPE string,
        country    TYPE string,
        tel_number TYPE string,
        smtp_addr  TYPE string,
      END OF ty_fields.
    TYPES:
      BEGIN OF ty_record,
        addrnumber TYPE ad_addrnum,
        persnumber TYPE ad_persnum,
        addr_type  TYPE c LENGTH 1,
        in_lfa1    TYPE string,
        in_kna1    TYPE string,
        in_but000  TYPE string.
        INCLUDE TYPE ty_fields AS fields.
    TYPES END OF ty_record.
    TYPES ty_records TYPE STANDARD TABLE OF ty_record WITH EMPTY KEY.
    TYPES:
      BEGIN OF ty_match,
        probability TYPE decfloat16,
        record      TYPE ty_record,
      END OF ty_match.
    TYPES:
      BEGIN OF ty_reply,
        status    TYPE string,
        truncated TYPE abap_bool,
        matches   TYPE STANDARD TABLE OF ty_match WITH EMPTY KEY,
        BEGIN OF error,
          code    TYPE string,
          message TYPE string,
        END OF error,
      END OF ty_reply.

    "! The status is initial if no reply came. A call commits the database transaction.
    CLASS-METHODS post
      IMPORTING op           TYPE string
                request      TYPE any
                keep_blanks  TYPE abap_bool DEFAULT abap_false
      RETURNING VALUE(reply) TYPE ty_reply.

  PRIVATE SECTION.
    CONSTANTS destination TYPE c LENGTH 32 VALUE 'MATCHER'.
    " Longer than a write waits for its turn.
    CONSTANTS timeout_seconds TYPE i VALUE 60.
ENDCLASS.

CLASS zcl_matcher_client IMPLEMENTATION.
  METHOD post.
    DATA client TYPE REF TO if_http_client.

    cl_http_client=>create_by_destination( EXPORTING  destination = destination
                                           IMPORTING  client      = client
                                           EXCEPTIONS OTHERS      = 1 ).
    IF sy-subrc <> 0.
      RETURN.
    ENDIF.
    client->propertytype_logon_popup = if_http_client=>co_disabled.
    cl_http_utility=>set_request_uri( request = client->request
                                      uri     = |/v1/{ op }| ).
    client->request->set_method( 'POST' ).
    client->request->set_content_type( 'application/json; charset=utf-8' ).
    client->request->set_cdata( /ui2/cl_json=>serialize( data     = request
                                                         compress = xsdbool( keep_blanks = abap_false ) ) ).
    client->send( EXPORTING  timeout = timeout_seconds
                  EXCEPTIONS OTHERS  = 1 ).
    IF sy-subrc = 0.
      client->receive( EXCEPTIONS OTHERS = 1 ).
    ENDIF.
    IF sy-subrc = 0.
      /ui2/cl_json=>deserialize( EXPORTING json = client->response->get_cdata( )
                                 CHANGING  data = reply ).
    ENDIF.
    client->close( EXCEPTIONS OTHERS = 0 ).
  ENDMETHOD.
ENDCLASS.
